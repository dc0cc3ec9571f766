#pragma once

// What the analyses of a minimum of the energy share.

#include <amorpha/glass/elasticity.hpp>

#include "workflow/potential_input.hpp"

namespace amorpha::workflow {

/// Declares the group "Solving".
void declare_solving(Options& options, glass::ElasticOptions& elastic);

/// The option "masses".
class Masses {
 public:
  Option& declare(Options& options);

  [[nodiscard]] bool are_given() const { return !column_.empty() || !by_type_.empty(); }
  /// "all 1", "the potential's", "mass column" or "by type: 1=1, 2=2.5".
  [[nodiscard]] std::string describe(const glass::Potential& potential = {}) const;
  /// The needs of the potential, with the column of masses if there is one.
  [[nodiscard]] Needs needs(const PotentialInput& potential) const;
  /// Points out a column of masses that is passed over for masses of 1.
  void note_unused(const Setup& setup, const glass::Potential& potential) const;
  /// On the host, and empty unless they are given. @throws InvalidArgument
  [[nodiscard]] Array<double, 1> of(const Executor& exec, const Frames& frames) const;

 private:
  void read(const std::string& text);

  std::string column_;
  std::map<std::string, double> by_type_;
};

/// Why a frame has no harmonic response.
struct Setback {
  std::string status;  ///< "not_at_minimum", "unstable" or "not_converged".
  std::string cause;   ///< Without the frame's place.
};

/// Calls `work`, and gives what it fails by, if that concerns this frame alone.
[[nodiscard]] std::optional<Setback> setback_of(const std::function<void()>& work, bool relaxes);

/// The frame's place and number, and then the cause.
[[nodiscard]] std::string failure_at(const io::FrameHeader& header, const std::string& cause);

/// The results of `work`; or after a setback those of a frame that is left out, unless it is the
/// job's only one.
[[nodiscard]] Results unless_set_back(const Frames& frames, bool is_single,
                                      const std::function<Results()>& work);

[[nodiscard]] std::vector<std::string> voigt_labels(int dimension);

}  // namespace amorpha::workflow
