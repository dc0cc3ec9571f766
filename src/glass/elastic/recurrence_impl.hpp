#pragma once

// Three-term recurrences in M⁻¹ H, for a wide panel of displacements. Each vector has its own.

#include "amg/blocks.hpp"
#include "core/small_matrix.hpp"
#include "glass/elastic/pack.hpp"
#include "glass/elastic/panels.hpp"

namespace amorpha::glass {

using ByLane = Vector<wide_panel>;

/// other = of_product · M⁻¹ product + of_current · current + of_other · other
struct RecurrenceStep {
  Panels product, current, other;
  ByLane of_product, of_current, of_other;
};

template <class Backend>
struct RecurrenceKernels {
  /// `weights` are √m by slot. Each row of the result has partial sums of the new `other`'s inner
  /// products, with the masses: by lane those with `current`, and then those with itself.
  static Array<double, 2> step(Backend backend, int dimension, const double* weights,
                               RecurrenceStep terms);
};

/// Vectors whose outer products add up to a multiple of 1: unit vectors, or in the mean random
/// signs.
struct Probes {
  bool are_units = false;
  Index seed = 0;
};

template <class Backend>
struct ProbeKernels {
  /// Writes the probe vectors from `first` on. They are 0 where the weight is.
  static void write(Backend backend, int dimension, const double* weights, Index first,
                    Probes probes, Panels out);
};

template <class Backend>
Array<double, 2> RecurrenceKernels<Backend>::step(Backend backend, int dimension,
                                                  const double* weights, RecurrenceStep terms) {
  using Lanes = Pack<Backend>;
  constexpr Index stretch = 8;  // Of slots.
  constexpr Index packs = wide_panel / Lanes::lanes;
  const Index slots = terms.current.lines / dimension;
  Array<double, 2> result(backend.exec, {(slots + stretch - 1) / stretch, 2 * wide_panel});
  double* sums = result.data();
  const auto advance = [=] AMORPHA_HD(Index item) {
    const Index lane = item % packs * Lanes::lanes;
    const Index first = item / packs * stretch;
    Lanes of_product, of_current, of_other, product, current, other;
    of_product.load(terms.of_product.data() + lane);
    of_current.load(terms.of_current.data() + lane);
    of_other.load(terms.of_other.data() + lane);
    Lanes overlap{};
    Lanes square{};
    for (Index slot = first; slot < first + stretch && slot < slots; ++slot) {
      const double mass = weights[slot] * weights[slot];
      const double inverse = mass > 0.0 ? 1.0 / mass : 0.0;
      for (Index line = slot * dimension; line < (slot + 1) * dimension; ++line) {
        product.load(terms.product.at(0, line) + lane);
        current.load(terms.current.at(0, line) + lane);
        other.load(terms.other.at(0, line) + lane);
        other.value = of_product.value * (inverse * product.value) +
                      of_current.value * current.value + of_other.value * other.value;
        other.store(terms.other.at(0, line) + lane);
        overlap.value += mass * other.value * current.value;
        square.value += mass * other.value * other.value;
      }
    }
    overlap.store(sums + item / packs * 2 * wide_panel + lane);
    square.store(sums + (item / packs * 2 + 1) * wide_panel + lane);
  };
  for_each(backend, result.extent(0) * packs, advance, 128);
  return result;
}

template <class Backend>
void ProbeKernels<Backend>::write(Backend backend, int dimension, const double* weights,
                                  Index first, Probes probes, Panels out) {
  for_each(backend, out.size(), [=] AMORPHA_HD(Index item) {
    const Index line = item / wide_panel;
    const Index vector = first + item % wide_panel;
    const Index stream = amg::scrambled(amg::scrambled(probes.seed) + vector + 1);
    const double sign = amg::scrambled(stream + line) < 1 << 30 ? -1.0 : 1.0;
    const double entry = probes.are_units ? (line == vector ? 1.0 : 0.0) : sign;
    out.data[item] = weights[line / dimension] > 0.0 ? entry : 0.0;
  });
}

}  // namespace amorpha::glass
