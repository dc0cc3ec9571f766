#pragma once

#include <amorpha/particles/neighbors.hpp>
#include <amorpha/workflow/analysis.hpp>

namespace amorpha::workflow {

/// A rough count for each particle, from the mean density.
[[nodiscard]] double neighbors_within(double reach, const io::FrameHeader& frame);

/// The options "cutoff" and "diameter-rule", which say who is a neighbour.
class NeighborRule {
 public:
  void declare(Options& options);

  /// @throws InvalidArgument if the options do not fit together.
  void validate() const;
  /// @throws UsageError, with a suggestion from this frame, if no cutoff is given.
  void require_cutoff(const Executor& exec, const io::Snapshot& frame) const;

  [[nodiscard]] double expected_neighbors(const io::FrameHeader& frame) const;
  [[nodiscard]] Needs needs() const;
  /// A type's code here is its place among Needs::types, in every frame.
  [[nodiscard]] const particles::NeighborOptions& options() const { return options_; }
  /// Those codes, where the frame lies; empty if no cutoff names a type.
  [[nodiscard]] Array<std::int32_t, 1> codes(const Executor& exec, const io::Snapshot& frame) const;

  /// Such as "cutoff 1.5, diameter rule shift".
  [[nodiscard]] std::string describe() const;

 private:
  void read_cutoffs(const std::string& text);
  [[nodiscard]] std::string cutoffs_as_text() const;
  [[nodiscard]] std::int32_t code_of(const std::string& type) const;
  [[nodiscard]] const particles::PairCutoff* find_pair(std::int32_t a, std::int32_t b) const;

  particles::NeighborOptions options_;
  std::vector<std::string> types_;
};

}  // namespace amorpha::workflow
