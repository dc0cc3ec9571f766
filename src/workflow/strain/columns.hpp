#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace amorpha::workflow {

enum class Quantity : std::uint8_t {
  frame,
  step,
  id,
  type,
  position,
  reference_position,
  neighbors,
  valid,
  d2min,
  gradient,
  shear_strain,
  volumetric_strain,
  displacement_gradient,
  green_strain,
  rotation,
  stretch,
  nonaffine_displacement,
  cluster,
  input,
};

struct StrainColumn {
  std::string name;
  Quantity quantity;
  int component = 0;  ///< Row-major in a vector or tensor, or the place in `inputs`.
};

struct StrainColumns {
  std::vector<StrainColumn> list;
  std::vector<std::string> inputs;  ///< The input's own columns among them.

  [[nodiscard]] bool need(Quantity quantity) const;
};

/// Turns the names of columns and of groups, such as F, into columns. No name gives the default.
/// `available` are the input's columns.
///
/// @throws UsageError for an unknown name.
[[nodiscard]] StrainColumns choose_columns(const std::vector<std::string>& names, int dimension,
                                           bool has_clusters,
                                           const std::vector<std::string>& available);

/// "xx", "xy", …, row-major.
[[nodiscard]] std::string tensor_suffix(int component, int dimension);

}  // namespace amorpha::workflow
