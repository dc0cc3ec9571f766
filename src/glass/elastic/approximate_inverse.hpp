#pragma once

#include <amorpha/amg/hierarchy.hpp>

#include "amg/columns.hpp"
#include "glass/elastic/solid.hpp"

namespace amorpha::glass {

/// The preconditioner of a solid that has its springs. It is symmetric and positive.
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

  /// A polynomial would blow up a mode of negative curvature until it hid all others.
  void expect_negative_curvature() { steps_ = 1; }

 private:
  void iterate(const Panels& r, const Panels& z);

  const Solid& solid_;
  int steps_;  ///< Of block Jacobi.
  PanelStore spare_;
  std::optional<amg::Hierarchy> hierarchy_;
  amg::ColumnCycle cycle_;
};

}  // namespace amorpha::glass
