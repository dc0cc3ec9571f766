#include "evolve/standard/breeder.hpp"

#include "evolve/standard/annotation.hpp"

namespace amorpha::evolve::standard {

Breeder& Breeder::of_this_thread() {
  thread_local Breeder breeder;
  return breeder;
}

Scored Breeder::create(Bits bits, double w_max, const Target& target) {
  annotate(bits.strand(), w_max, {}, {}, found_);
  const std::uint64_t digest = scoring_.take(found_);
  return {{std::move(bits), found_}, digest, scoring_.error(target)};
}

Scored Breeder::breed(const Scored& parent, std::span<const Mutation> events, double w_max,
                      const Target& target, bool is_current) {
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
