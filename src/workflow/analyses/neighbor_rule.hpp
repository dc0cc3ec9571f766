#pragma once

#include <amorpha/particles/neighbors.hpp>
#include <amorpha/workflow/analysis.hpp>

namespace amorpha::workflow {

/// A rough count for each particle, from the mean density.
[[nodiscard]] double neighbors_within(double reach, const io::FrameHeader& frame);

/// The clauses of a describe_doubts() as one sentence about the frame, or nothing.
[[nodiscard]] std::string warning_of(const io::FrameHeader& frame,
                                     const std::vector<std::string>& doubts);

/// The options that say who is a neighbour: by "cutoff", the "nearest" or by "voronoi" faces.
class NeighborRule {
 public:
  void declare(Options& options);
  /// Just the options of Voronoi cells, which are then the rule.
  void declare_cells(Options& options);

  /// Call it once the options are read. @throws InvalidArgument if they do not fit together.
  void validate();
  [[nodiscard]] bool is_given() const;
  /// @throws UsageError, with a suggestion from this frame, if no rule is given.
  void require_given(const Executor& exec, const io::Snapshot& frame) const;
  /// @throws FormatError if the frame lacks the sizes that the rule needs.
  void require_sizes(const io::Snapshot& frame) const;

  [[nodiscard]] double expected_neighbors(const io::FrameHeader& frame) const;
  /// What finding them costs one core for each particle, beyond a search by cutoff.
  [[nodiscard]] double search_seconds() const;
  [[nodiscard]] Needs needs() const;
  /// A type's code here is its place among Needs::types, in every frame.
  [[nodiscard]] const particles::NeighborOptions& options() const { return options_; }
  /// The snapshot's `frame` on the device, with the types and diameters that the rule needs.
  [[nodiscard]] particles::Frame applied(const Executor& exec, particles::Frame frame,
                                         const io::Snapshot& snapshot, Upload& upload) const;

  /// Such as "cutoff 1.5, diameter rule shift".
  [[nodiscard]] std::string describe() const;

 private:
  /// The types' codes, where the frame lies; empty if no cutoff names a type.
  [[nodiscard]] Array<std::int32_t, 1> codes(const Executor& exec, const io::Snapshot& frame) const;
  void add_cell_options(Options& options, const std::string& needed);
  void read_radii(const std::string& text);
  [[nodiscard]] std::string radii_as_text() const;
  [[nodiscard]] bool has_radii_by_type() const { return options_.voronoi && !radii_.empty(); }
  void read_cutoffs(const std::string& text);
  [[nodiscard]] std::string cutoffs_as_text() const;
  [[nodiscard]] std::int32_t code_of(const std::string& type) const;
  [[nodiscard]] const particles::PairCutoff* find_pair(std::int32_t a, std::int32_t b) const;

  particles::NeighborOptions options_;
  std::vector<std::string> types_;
  bool is_voronoi_ = false;
  particles::VoronoiOptions cells_;
  std::map<std::string, double> radii_;  ///< By type.
};

}  // namespace amorpha::workflow
