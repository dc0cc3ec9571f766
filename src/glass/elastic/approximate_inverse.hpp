#pragma once

#include <amorpha/amg/hierarchy.hpp>

#include "amg/columns.hpp"
#include "glass/elastic/jacobi_polynomial.hpp"
#include "glass/elastic/solid.hpp"

namespace amorpha::glass {

/// The preconditioner of a solid. It is symmetric and positive.
class ApproximateInverse {
 public:
  enum class Use : std::uint8_t { loads, modes };

  /// For panels of this width.
  ApproximateInverse(const Solid& solid, Use use, int width);
  ApproximateInverse(const ApproximateInverse&) = delete;
  ApproximateInverse& operator=(const ApproximateInverse&) = delete;
  ~ApproximateInverse() = default;

  [[nodiscard]] Preconditioner kind() const {
    return hierarchy_ ? Preconditioner::multigrid : Preconditioner::block_jacobi;
  }

  /// z ≈ H⁻¹ r up to a factor, for one panel of vectors within 20 decades of unit length.
  void operator()(const Panels& r, const Panels& z);

  /// Fits the polynomial to the modes that are sought, whose largest |λ| is this share of a typical
  /// curvature. Call it once for each iteration.
  void follow_modes(double share, bool has_negative_curvature);

 private:
  const Solid& solid_;
  std::optional<Springs> shell_;  ///< It stands in for H, where that has far more pairs.
  int steps_ = 0;                 ///< Of block Jacobi.
  double growth_ = 0.05;          ///< Of the limit on those; see follow_modes().
  std::optional<JacobiPolynomial> polynomial_;
  std::optional<amg::Hierarchy> hierarchy_;
  amg::ColumnCycle cycle_;
};

}  // namespace amorpha::glass
