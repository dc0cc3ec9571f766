#pragma once

#include <amorpha/io/potential_file.hpp>
#include <amorpha/workflow/analysis.hpp>

namespace amorpha::workflow {

/// The option "potential", and how a frame's particles meet it.
struct PotentialInput {
  std::filesystem::path path;
  io::PotentialFile file;  ///< After read().

  Option& declare(Options& options);
  void read() { file = io::read_potential(path); }

  /// The diameters if it uses them, and its files.
  [[nodiscard]] Needs needs() const;
  /// Warns of a force that jumps at the cutoff, which matters to second derivatives.
  void warn_of_jump(const Reporter& reporter) const;

  /// `placed` is the snapshot on the executor's device. It gets the types as the potential codes
  /// them. @throws InvalidArgument if the snapshot lacks what the potential needs, or the reverse.
  [[nodiscard]] particles::Frame applied(const Executor& exec, const particles::Frame& placed,
                                         const io::Snapshot& snapshot, Upload& upload) const;
};

/// Declares the option "force-tolerance". The caller adds the check of its range.
Option& declare_force_tolerance(Options& options, std::optional<double>& tolerance);

}  // namespace amorpha::workflow
