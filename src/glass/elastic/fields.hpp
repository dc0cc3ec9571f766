#pragma once

// Displacement fields of a solid, between its panels, which go by slot, and results, which go by
// row.

#include "glass/elastic/solid.hpp"

namespace amorpha::glass {

/// By row: the given ones, or the potential's, which `storage` then holds; or none.
[[nodiscard]] View<const double, 1> masses_of(const Solid& solid, View<const double, 1> given,
                                              Array<double, 1>& storage);

/// By slot: √m on the backbone and 0 for a rattler. Without masses, all are 1.
[[nodiscard]] Array<double, 1> root_masses(const Solid& solid, View<const double, 1> masses = {});

/// Makes the first vectors of a panel of zeros the translations, weighted and of unit length.
void write_translations(const Solid& solid, const Array<double, 1>& weights, const Panels& out);

/// The backbone's. With masses, a particle's displacement has the weight √m.
class Translations {
 public:
  explicit Translations(const Solid& solid, View<const double, 1> masses = {});

  /// Projects them out of each vector of a panel.
  void remove_from(const Panels& vectors) const;

 private:
  const Executor& exec_;
  PanelStore store_;
};

/// Fills the vectors with numbers from −1 to 1 that look random, and with 0 for rattlers.
void write_noise(const Solid& solid, const Panels& out);

/// Multiplies each particle's entries by its weight or, where that is not 0, by its reciprocal.
void weigh(const Solid& solid, const Array<double, 1>& weights, bool divides, const Panels& from,
           const Panels& to);

/// The first vectors as (vectors, n, dim) numbers.
void write_by_row(const Executor& exec, const Bonds& bonds, const Panels& from, Index vectors,
                  double* to);

[[nodiscard]] Array<bool, 1> rattlers_by_row(const Solid& solid);

/// Signs `modes.vectors`, and finds their participation ratios and the softness. An eigenvalue up
/// to `zero` adds no softness.
void describe_modes(const Solid& solid, View<const double, 1> masses, double zero, Modes& modes);

}  // namespace amorpha::glass
