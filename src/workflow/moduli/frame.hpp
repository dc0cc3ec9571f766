#pragma once

#include <amorpha/io/potential_file.hpp>
#include <amorpha/workflow/moduli_job.hpp>

namespace amorpha::workflow {

/// One frame's results, on the host. What was not asked for, or follows a failure, is absent; so
/// are the vectors of each particle unless the job writes fields.
struct FrameModuli {
  const ModuliJob& job;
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

/// @throws InvalidArgument if the frame does not fit the job.
[[nodiscard]] FrameModuli compute_moduli(const Executor& exec, const ModuliJob& job,
                                         const io::PotentialFile& potential,
                                         const io::Snapshot& frame);

[[nodiscard]] std::vector<std::string> voigt_labels(int dimension);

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
