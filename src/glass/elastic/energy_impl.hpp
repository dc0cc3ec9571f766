#pragma once

#include <amorpha/glass/energy.hpp>

#include "glass/elastic/pair_model_impl.hpp"

namespace amorpha::glass {

/// The greatest of each; a force that is not finite counts as infinite.
struct Peaks {
  double force = 0.0;
  Index slot = 0;
  double stiffness = 0.0;

  [[nodiscard]] AMORPHA_HD Peaks merged(const Peaks& other) const {
    Peaks both = other.force > force || (other.force == force && other.slot < slot) ? other : *this;
    both.stiffness = stiffness > other.stiffness ? stiffness : other.stiffness;
    return both;
  }
};

template <class Backend, std::size_t D>
struct EnergyKernels {
  static Peaks peaks(Backend backend, const Array<double, 2>& survey);
  /// The arrays of the result, from what goes by slot. `density` is n/V.
  static Energy by_row(Backend backend, const Bonds& bonds, const Array<double, 2>& survey,
                       const double* forces, double density);
  /// Fills a panel with the vectors from `first` on, and then with zeros.
  static void by_slot(Backend backend, const Bonds& bonds, View<const double, 3> vectors,
                      Index first, Panels out);
  static Array<std::int32_t, 1> all_held(Backend backend, const Bonds& bonds);
};

template <class Backend, std::size_t D>
Peaks EnergyKernels<Backend, D>::peaks(Backend backend, const Array<double, 2>& survey) {
  const auto* terms = reinterpret_cast<const SurveyRow<D>*>(survey.data());
  const auto peaks_of = [=] AMORPHA_HD(Index slot) -> Peaks {
    return {terms[slot][Surveyed::force], slot, terms[slot][Surveyed::stiffness]};
  };
  return reduce(backend, survey.extent(0), Peaks{}, peaks_of, Merge{});
}

template <class Backend, std::size_t D>
Energy EnergyKernels<Backend, D>::by_row(Backend backend, const Bonds& bonds,
                                         const Array<double, 2>& survey, const double* forces,
                                         double density) {
  const Executor& exec = backend.exec;
  const Index n = bonds.slots();
  Energy result;
  for (auto* array : {&result.energies, &result.pressures, &result.von_mises}) *array = {exec, {n}};
  for (auto* array : {&result.virials, &result.stresses}) *array = {exec, {n, strain_count(D)}};
  result.forces = {exec, {n, D}};
  double* energies = result.energies.data();
  double* pressures = result.pressures.data();
  double* von_mises = result.von_mises.data();
  auto* virials = reinterpret_cast<Vector<strain_count(D)>*>(result.virials.data());
  auto* stresses = reinterpret_cast<Vector<strain_count(D)>*>(result.stresses.data());
  auto* net = reinterpret_cast<Vector<D>*>(result.forces.data());
  const auto* terms = reinterpret_cast<const SurveyRow<D>*>(survey.data());
  const std::int32_t* rows = bonds.rows.data();
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    const Index row = rows[slot];
    energies[row] = terms[slot][Surveyed::energy];
    net[row] = reinterpret_cast<const Vector<D>*>(forces)[slot];
    for (std::size_t k = 0; k < strain_count(D); ++k)
      virials[row][k] = terms[slot][Surveyed::virial + k];
    const auto stress = stresses[row] = density * virials[row];
    double pressure = 0.0;
    for (std::size_t a = 0; a < D; ++a) pressure -= stress[a] / D;
    double square = 0.0;
    for (std::size_t k = 0; k < stress.size(); ++k)
      square +=
          k < D ? (stress[k] + pressure) * (stress[k] + pressure) : 2.0 * stress[k] * stress[k];
    pressures[row] = pressure;
    von_mises[row] = std::sqrt(1.5 * square);
  });
  return result;
}

template <class Backend, std::size_t D>
void EnergyKernels<Backend, D>::by_slot(Backend backend, const Bonds& bonds,
                                        View<const double, 3> vectors, Index first, Panels out) {
  const std::int32_t* rows = bonds.rows.data();
  for_each(backend, out.lines, [=] AMORPHA_HD(Index line) {
    for (Index k = 0; k < out.width; ++k) {
      out.at(0, line)[k] = first + k < vectors.extent(0)
                               ? vectors(first + k, rows[line / Index{D}], line % Index{D})
                               : 0.0;
    }
  });
}

template <class Backend, std::size_t D>
Array<std::int32_t, 1> EnergyKernels<Backend, D>::all_held(Backend backend, const Bonds& bonds) {
  Array<std::int32_t, 1> held(backend.exec, {bonds.slots()});
  fill(backend, held, 1);
  return held;
}

}  // namespace amorpha::glass
