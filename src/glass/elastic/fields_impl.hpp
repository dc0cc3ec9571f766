#pragma once

#include "amg/blocks.hpp"
#include "glass/elastic/fields.hpp"

namespace amorpha::glass {

template <class Backend>
struct FieldKernels {
  static Array<double, 1> masses_by_kind(Backend backend, const Solid& solid);
  static Array<double, 1> root_masses(Backend backend, const Solid& solid,
                                      View<const double, 1> masses);
  static void translations(Backend backend, int dimension, const double* weights, Panels out);
  static void noise(Backend backend, const Solid& solid, Panels out);
  static void weigh(Backend backend, int dimension, const double* weights, bool divides,
                    const double* from, Panels to);
  static void by_row(Backend backend, const Bonds& bonds, Panels from, Index vectors, double* to);
  static Array<bool, 1> rattlers(Backend backend, const Solid& solid);
  /// Gives (n, modes) fourth powers, and the softness with these reciprocal eigenvalues.
  static Array<double, 2> describe(Backend backend, View<const double, 1> masses,
                                   const double* compliances, Modes& modes);
};

template <class Backend>
Array<double, 1> FieldKernels<Backend>::masses_by_kind(Backend backend, const Solid& solid) {
  Array<double, 1> result(backend.exec, {solid.system.size});
  double* masses = result.data();
  const double* of_kind = solid.system.law.masses.data();
  const std::uint8_t* kinds = solid.bonds.law.traits.kinds;
  const std::int32_t* rows = solid.bonds.rows.data();
  for_each(backend, result.size(), [=] AMORPHA_HD(Index slot) {
    masses[rows[slot]] = of_kind[kinds == nullptr ? 0 : kinds[slot]];
  });
  return result;
}

template <class Backend>
Array<double, 1> FieldKernels<Backend>::root_masses(Backend backend, const Solid& solid,
                                                    View<const double, 1> masses) {
  const Index bad = find_first(backend, masses.size(), [=] AMORPHA_HD(Index row) -> bool {
    return !(masses(row) > 1e-30 && masses(row) < 1e30);
  });
  if (bad < masses.size()) {
    throw InvalidArgument(concat(solid.system.operation, ": the mass of ",
                                 solid.system.name_row(backend.exec, bad),
                                 " is not a positive number from 1e-30 to 1e30"));
  }
  Array<double, 1> result(backend.exec, {solid.system.size});
  double* weights = result.data();
  const std::int32_t* rows = solid.bonds.rows.data();
  const std::int32_t* held = solid.held.data();
  for_each(backend, result.size(), [=] AMORPHA_HD(Index slot) {
    weights[slot] = held[slot] * (masses.empty() ? 1.0 : std::sqrt(masses(rows[slot])));
  });
  return result;
}

template <class Backend>
void FieldKernels<Backend>::translations(Backend backend, int dimension, const double* weights,
                                         Panels out) {
  const Index n = out.lines / dimension;
  const auto mass_of = [=] AMORPHA_HD(Index slot) -> double {
    return weights[slot] * weights[slot];
  };
  const double mass = ordered_reduce(backend, n, 0.0, mass_of, Sum{});
  const double scale = mass > 0.0 ? 1.0 / std::sqrt(mass) : 0.0;
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    for (int a = 0; a < dimension; ++a) out.at(0, slot * dimension + a)[a] = scale * weights[slot];
  });
}

template <class Backend>
void FieldKernels<Backend>::noise(Backend backend, const Solid& solid, Panels out) {
  const std::int32_t* held = solid.held.data();
  const Index per_particle = Index{solid.dimension()} * out.width;
  const Index n = solid.system.size;
  for_each(backend, out.count * n, [=] AMORPHA_HD(Index item) {
    for (Index k = item * per_particle; k < (item + 1) * per_particle; ++k) {
      out.data[k] = held[item % n] * (amg::scrambled(k + 1) * 0x1p-30 - 1.0);
    }
  });
}

template <class Backend>
void FieldKernels<Backend>::weigh(Backend backend, int dimension, const double* weights,
                                  bool divides, const double* from, Panels to) {
  const Index per_particle = Index{dimension} * to.width;
  const Index n = to.lines / dimension;
  for_each(backend, to.count * n, [=] AMORPHA_HD(Index item) {
    const double weight = weights[item % n];
    const double factor = divides && weight > 0.0 ? 1.0 / weight : weight;
    for (Index k = item * per_particle; k < (item + 1) * per_particle; ++k) {
      to.data[k] = factor * from[k];
    }
  });
}

template <class Backend>
void FieldKernels<Backend>::by_row(Backend backend, const Bonds& bonds, Panels from, Index vectors,
                                   double* to) {
  const std::int32_t* rows = bonds.rows.data();
  const Index dimension = bonds.dimension;
  for_each(backend, from.lines, [=] AMORPHA_HD(Index line) {
    const Index place = rows[line / dimension] * dimension + line % dimension;
    for (Index k = 0; k < vectors; ++k) {
      // Adding 0 turns a rattler's −0 into 0.
      to[k * from.lines + place] = from.at(k / from.width, line)[k % from.width] + 0.0;
    }
  });
}

template <class Backend>
Array<bool, 1> FieldKernels<Backend>::rattlers(Backend backend, const Solid& solid) {
  Array<bool, 1> result(backend.exec, {solid.system.size});
  bool* flags = result.data();
  const std::int32_t* rows = solid.bonds.rows.data();
  const std::int32_t* held = solid.held.data();
  for_each(backend, result.size(),
           [=] AMORPHA_HD(Index slot) { flags[rows[slot]] = held[slot] == 0; });
  return result;
}

template <class Backend>
Array<double, 2> FieldKernels<Backend>::describe(Backend backend, View<const double, 1> masses,
                                                 const double* compliances, Modes& modes) {
  const View<double, 3> vectors = modes.vectors.view();
  const Index count = vectors.extent(0);
  const Index n = vectors.extent(1);
  const Index lines = n * vectors.extent(2);
  for (Index mode = 0; mode < count; ++mode) {
    double* v = vectors.data() + mode * lines;
    const auto one = [=] AMORPHA_HD(Index line) -> Range<double> { return {v[line], v[line]}; };
    const Range<double> range = reduce(backend, lines, Range<double>{}, one, Merge{});
    if (range.high >= -range.low) continue;
    for_each(backend, lines, [=] AMORPHA_HD(Index line) { v[line] = 0.0 - v[line]; });
  }

  Array<double, 2> result(backend.exec, {n, count});
  modes.softness = Array<double, 1>(backend.exec, {n});
  double* fourth_powers = result.data();
  double* softness = modes.softness.data();
  for_each(backend, n, [=] AMORPHA_HD(Index row) {
    double sum = 0.0;
    for (Index mode = 0; mode < count; ++mode) {
      double square = 0.0;
      for (Index a = 0; a < vectors.extent(2); ++a) {
        square += vectors(mode, row, a) * vectors(mode, row, a);
      }
      fourth_powers[row * count + mode] = square * square;
      sum += square * compliances[mode];
    }
    softness[row] = masses.empty() ? sum : sum / masses(row);
  });
  return result;
}

}  // namespace amorpha::glass
