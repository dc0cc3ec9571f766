#pragma once

#include "evolve/signals.hpp"
#include "evolve/standard/splice.hpp"

namespace amorpha::evolve::standard {

/// Replaces `found` by the RNAs and genes of a genome. Those that lie between two terminators
/// within one piece are copied from the parent, so only the joins are scanned; with no pieces,
/// all is.
void annotate(Strand genome, double w_max, std::span<const Piece> pieces, const Organism& parent,
              Annotation& found);

/// The index of the first feature at or after a position.
template <class Feature>
std::size_t first_from(std::span<const Feature> features, int position) {
  std::size_t first = 0;  // A bisection without branches, which could not be predicted.
  for (std::size_t count = features.size(); count > 0; count /= 2) {
    first += features[first + (count - 1) / 2].position < position ? (count + 1) / 2 : 0;
  }
  return first;
}

/// Calls `visit(feature)` on those of a strand in Aevol's order, which goes round the circle from
/// the transcript of the lowest promoter.
template <class Feature, class Visit>
void in_reading_order(const Annotation& annotation, const Features<Feature>& features, int strand,
                      Visit visit) {
  const std::span<const Transcription> rnas = annotation.rnas.on(strand);
  if (rnas.empty()) return;
  const std::size_t lowest = first_from(rnas, promoter_size);
  const std::span<const Feature> all = features.on(strand);
  const std::size_t first = first_from(all, rnas[lowest < rnas.size() ? lowest : 0].position);
  for (const Feature& feature : all.subspan(first)) visit(feature);
  for (const Feature& feature : all.first(first)) visit(feature);
}

}  // namespace amorpha::evolve::standard
