#pragma once

#include <amorpha/amg/hierarchy.hpp>

#include "glass/elastic/solid.hpp"

namespace amorpha::glass {

/// The preconditioner of a solid that has its springs. It is symmetric and positive.
class ApproximateInverse {
 public:
  /// Without multigrid, it is Chebyshev's polynomial of `steps` block-Jacobi steps.
  ApproximateInverse(const Solid& solid, int steps);

  [[nodiscard]] Preconditioner kind() const {
    return hierarchy_ ? Preconditioner::multigrid : Preconditioner::block_jacobi;
  }

  /// z ≈ H⁻¹ r for the first `vectors` of one panel, up to a factor. The others of r are zero.
  void operator()(const Panels& r, Index vectors, const Panels& z);

 private:
  const Solid& solid_;
  int steps_;
  std::optional<amg::Hierarchy> hierarchy_;
  PanelStore spare_;
};

}  // namespace amorpha::glass
