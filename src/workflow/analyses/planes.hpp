#pragma once

#include <amorpha/glass/density_modes.hpp>
#include <amorpha/workflow/options.hpp>

namespace amorpha::workflow {

/// `Plane` is glass::Plane, or an optional one.
template <class Plane>
void declare_plane(Options& options, Plane& plane, const std::string& help) {
  using enum glass::Plane;
  options.choice("plane", plane, {{"xy", xy}, {"xz", xz}, {"yz", yz}}, help);
}

/// The name of the plane's axis 0 or 1.
[[nodiscard]] inline std::string axis_name(glass::Plane plane, Index axis) {
  return {std::array{"xy", "xz", "yz"}.at(static_cast<std::size_t>(plane))[axis]};
}

}  // namespace amorpha::workflow
