#pragma once

#include <array>
#include <concepts>

#include "evolve/signals.hpp"
#include "evolve/standard/splice.hpp"

namespace amorpha::evolve::standard {

/// Replaces `found` by the RNAs and genes of a genome. Those that lie between two terminators
/// within one piece are copied from the parent, so only the joins are scanned; with no pieces,
/// all is.
void annotate(Strand genome, double w_max, std::span<const Piece> pieces, const Organism& parent,
              Annotation& found);

/// The index of the first feature at or after each position. The bisections go in step, so their
/// loads overlap; and by masks, as the compiler turns a choice into a branch that is a coin toss.
template <class Feature, std::same_as<int>... Positions>
auto first_from(std::span<const Feature> features, Positions... positions) {
  const std::array wanted{positions...};
  std::array<std::size_t, wanted.size()> firsts{};
  for (std::size_t count = features.size(); count > 0; count /= 2) {
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const bool is_before = features[firsts[i] + (count - 1) / 2].position < wanted[i];
      firsts[i] += (count + 1) / 2 & (0 - static_cast<std::size_t>(is_before));
    }
  }
  return firsts;
}

/// Calls `visit(feature)` on those of a strand in Aevol's order, which goes round the circle from
/// the transcript of the lowest promoter.
template <class Feature, class Visit>
void in_reading_order(const Annotation& annotation, const Features<Feature>& features, int strand,
                      Visit visit) {
  const std::span<const Transcription> rnas = annotation.rnas.on(strand);
  if (rnas.empty()) return;
  const auto [lowest] = first_from(rnas, promoter_size);
  const std::span<const Feature> all = features.on(strand);
  const auto [first] = first_from(all, rnas[lowest < rnas.size() ? lowest : 0].position);
  for (const Feature& feature : all.subspan(first)) visit(feature);
  for (const Feature& feature : all.first(first)) visit(feature);
}

}  // namespace amorpha::evolve::standard
