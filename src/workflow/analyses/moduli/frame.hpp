#pragma once

#include <amorpha/glass/relax.hpp>

#include "workflow/analyses/moduli/options.hpp"

namespace amorpha::workflow {

/// One frame's results. What was not asked for, or follows a failure, is absent. The vectors of
/// each particle stay on the device.
struct FrameModuli {
  const ModuliOptions& options;
  const io::Snapshot& frame;
  /// "ok", "not_at_minimum", "unstable", "not_converged" or "no_dipole".
  std::string status = "ok";
  std::string failure = {};  ///< Without the frame's place.
  Array<double, 1> masses = {};
  std::optional<glass::Relaxed> relaxed = std::nullopt;
  std::optional<glass::Moduli> moduli = std::nullopt;
  std::optional<glass::Modes> modes = std::nullopt;
  std::optional<glass::DipoleResponse> dipole = std::nullopt;

  [[nodiscard]] std::vector<std::int64_t> rattler_ids() const;  ///< Rising.
};

/// @throws InvalidArgument if the frame does not fit the options.
[[nodiscard]] FrameModuli compute_moduli(const Executor& exec, const ModuliOptions& options,
                                         const Frames& frames);

struct NamedTensor {
  const char* name;
  glass::VoigtMatrix glass::Moduli::* matrix;
  bool is_symmetric;
};

inline constexpr std::array moduli_tensors{
    NamedTensor{"born", &glass::Moduli::born, true},
    NamedTensor{"nonaffine", &glass::Moduli::nonaffine, true},
    NamedTensor{"total", &glass::Moduli::total, true},
    NamedTensor{"stress_term", &glass::Moduli::stress_term, false},
    NamedTensor{"birch", &glass::Moduli::birch, false}};

}  // namespace amorpha::workflow
