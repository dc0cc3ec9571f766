#pragma once

#include <amorpha/glass/elasticity.hpp>
#include <amorpha/io/potential_file.hpp>
#include <amorpha/workflow/analysis.hpp>

namespace amorpha::workflow {

/// The options of `amorpha moduli`, which docs/elasticity.md describes.
struct ModuliOptions {
  std::filesystem::path potential_path;
  io::PotentialFile potential;    ///< Read from that path.
  glass::ElasticOptions elastic;  ///< Its force tolerance is also the goal of `relax`.
  bool relax = false;
  Index modes = 0;
  /// The ids of a pair, or of one particle, whose partner is then the nearest that it touches.
  std::vector<Index> dipole;
  /// For the modes, at most one of these two. Without either, all masses are 1.
  std::string mass_column;
  std::map<std::string, double> masses_by_type;

  void declare(Options& options);

  /// The potential's file and the tables that it names.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  /// "all 1", "mass column" or "by type: 1=1, 2=2.5".
  [[nodiscard]] std::string describe_masses() const;

 private:
  void read_masses(const std::string& text);
};

}  // namespace amorpha::workflow
