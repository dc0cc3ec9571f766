#include "evolve/standard/breeder.hpp"

#include "evolve/standard/annotation.hpp"

namespace amorpha::evolve::standard {
namespace {

/// A parent was born a generation ago and has left the cache, which bisections would feel.
template <class Feature>
void prefetch(const Features<Feature>& features) {
  constexpr std::size_t line = 64;
  const std::span bytes = std::as_bytes(std::span(features.all));
  for (std::size_t at = 0; at < bytes.size(); at += line) __builtin_prefetch(&bytes[at]);
}

}  // namespace

Breeder& Breeder::of_this_thread() {
  thread_local Breeder breeder;  // NOLINT(*-exit-time-destructors)
  return breeder;
}

Scored Breeder::create(Bits bits, double w_max, const Target& target) {
  annotate(bits.strand(), w_max, {}, {}, found_);
  const std::uint64_t digest = scoring_.take(found_);
  return {{std::move(bits), found_}, digest, scoring_.error(target)};
}

Scored Breeder::breed(const Scored& parent, std::span<const Mutation> events, double w_max,
                      const Target& target, bool is_current) {
  prefetch(parent.organism.features.rnas);
  prefetch(parent.organism.features.genes);
  splice_.start(parent.organism.bits.strand());
  for (const Mutation& event : events) splice_.apply(event);
  Bits bits = splice_.bits();
  annotate(bits.strand(), w_max, splice_.pieces(), parent.organism, found_);
  const std::uint64_t digest = scoring_.take(found_);
  const bool is_neutral = is_current && digest == parent.digest;
  return {{std::move(bits), found_}, digest, is_neutral ? parent.error : scoring_.error(target)};
}

double Breeder::rescore(const Organism& organism, const Target& target) {
  scoring_.take(organism.features);
  return scoring_.error(target);
}

}  // namespace amorpha::evolve::standard
