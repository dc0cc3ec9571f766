#include "evolve/standard/mutator.hpp"

#include <amorpha/random/distributions.hpp>

#include "evolve/standard/splice.hpp"

namespace amorpha::evolve::standard {
namespace {

double exponential(InlineStream& stream) { return -random::log(1.0 - random::uniform(stream)); }

/// Binomial(trials, rate), exactly, by skipping to the next success: `wait` is an exponential
/// number, of which each failure uses up `hazard`. What is left is exponential again, so a birth
/// without mutations takes one draw for all seven kinds.
int successes(int trials, double hazard, double& wait, InlineStream& stream) {
  int count = 0;
  for (double left = trials; left > 0; ++count) {
    if (wait >= left * hazard) {
      wait -= left * hazard;
      break;
    }
    left -= std::floor(wait / hazard) + 1;
    wait = exponential(stream);
  }
  return count;
}

}  // namespace

Mutator::Mutator(const Parameters& parameters)
    : max_indel_size_(static_cast<int>(parameters.standard.max_indel_size)),
      min_length_(static_cast<int>(parameters.standard.min_length)),
      max_length_(static_cast<int>(parameters.standard.max_length)) {
  for (int kind = 0; kind < mutation_kinds; ++kind) {
    const double rate = parameters.standard.rates[kind].value_or(parameters.mutation_rate);
    hazards_[kind] = rate < 1.0 ? -random::log1p(-rate) : 1e3;  // No wait is that long.
  }
}

void Mutator::replicate(int length, InlineStream& stream, std::vector<Mutation>& events) const {
  events.clear();
  double wait = exponential(stream);
  for (const auto& [first, end] : {std::pair(local_kinds, mutation_kinds), {0, local_kinds}}) {
    std::array<int, mutation_kinds> counts{};
    Index left = 0;
    for (int kind = first; kind < end; ++kind) {
      counts[kind] = successes(length, hazards_[kind], wait, stream);
      left += counts[kind];
    }
    for (; left > 0; --left) {  // In a uniformly random order.
      auto pick = left == 1 ? 0 : static_cast<Index>(random::below(stream, left));
      int kind = first;
      while ((pick -= counts[kind]) >= 0) ++kind;
      --counts[kind];
      draw(static_cast<MutationKind>(kind), length, stream, events);
    }
  }
}

void Mutator::draw(MutationKind kind, int& length, InlineStream& stream,
                   std::vector<Mutation>& events) const {
  const auto below = [&](int bound) { return static_cast<int>(random::below(stream, bound)); };
  Mutation event{kind, {below(length)}};
  auto& [p1, p2, p3, p4, inverted] = event.arguments;
  if (kind >= MutationKind::duplication) p2 = below(length);
  if (kind >= MutationKind::translocation) {
    if (p1 == p2) return;
    if (p1 > p2) std::swap(p1, p2);
  }
  if (kind == MutationKind::small_insertion) {
    event.bits.resize(1 + below(max_indel_size_));
    for (char& digit : event.bits) digit = static_cast<char>('0' + below(2));
  } else if (kind == MutationKind::small_deletion) {
    p2 = 1 + below(max_indel_size_);
  } else if (kind == MutationKind::duplication) {
    p3 = below(length);
  } else if (kind == MutationKind::translocation) {
    p3 = p1 + below(p2 - p1);
    p4 = below(length - (p2 - p1));
    if (p4 >= p1) p4 += p2 - p1;
    inverted = below(2);
  }
  const int change = length_change(event, length);
  if ((change > 0 && length + change > max_length_) ||
      (change < 0 && length + change < min_length_)) {
    return;
  }
  length += change;
  events.push_back(std::move(event));
}

}  // namespace amorpha::evolve::standard
