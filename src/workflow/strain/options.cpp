#include "workflow/strain/options.hpp"

#include <algorithm>
#include <cmath>

#include "io/compression.hpp"
#include "io/text.hpp"
#include "particles/reach.hpp"
#include "workflow/frames/checks.hpp"
#include "workflow/output_set.hpp"

namespace amorpha::workflow {
namespace {

namespace fs = std::filesystem;
using particles::DiameterRule;

std::string exact(double value) { return io::format_real(value, 0); }

OutputSpec side_table(Product product, const fs::path& path) {
  return {product, path, side_table_format(path)};
}

std::string describe_cutoff(const StrainJob& job) {
  std::vector<std::string> parts;
  if (job.strain.cutoff != 0.0) parts.push_back(exact(job.strain.cutoff));
  for (const TypeCutoff& pair : job.type_cutoffs) {
    parts.push_back(concat(pair.first, "-", pair.second, "=", exact(pair.cutoff)));
  }
  return io::joined(parts, ",");
}

std::string rule_name(DiameterRule rule) {
  if (rule == DiameterRule::none) return "";
  return rule == DiameterRule::shift ? "shift" : "scale";
}

void check(const StrainJob& job) {
  require(!job.inputs.empty(), "no input file is given");
  // Without a cutoff, a first look at a trajectory should end in a suggestion for one.
  require(!job.output.empty() || !job.summary.empty() || !job.profile_output.empty() ||
              (!has_cutoff(job) && !job.profile),
          "there is nothing to write; give -o or --summary");
  require(job.profile || job.profile_output.empty(), "--profile-output needs --profile");
  require(job.dimension == 0 || job.dimension == 2 || job.dimension == 3, "--dimension is ",
          job.dimension, ", but must be 2 or 3");
  require(job.strain.min_neighbors >= 0, "--min-neighbors is ", job.strain.min_neighbors,
          ", but must not be negative");
  require(job.digits >= 1 && job.digits <= 17, "--digits is ", job.digits, ", but must be 1 to 17");
  if (const Lag* lag = std::get_if<Lag>(&job.reference)) {
    require(lag->frames >= 1, "--lag is ", lag->frames, ", but must be at least 1");
  }
  require(!job.cluster_threshold || *job.cluster_threshold >= 0.0, "--clusters is ",
          job.cluster_threshold.value_or(0.0), ", but must not be negative");
  check_save_interval(job.checkpoint_every);
  require(job.reference_shear == 0.0 || std::holds_alternative<fs::path>(job.reference),
          "--reference-shear needs a --reference file");
  require(std::isfinite(job.reference_shear) && (!job.box || std::isfinite(job.box->shear)),
          "--shear and --reference-shear must be finite");
  require(job.strain.pair_cutoffs.empty(), "a job takes its cutoffs by pair from type_cutoffs");
  // A missing cutoff is reported once a frame has been read, with a suggestion.
  if (has_cutoff(job)) particles::validate(kernel_options(job).neighbor_options());
  static_cast<void>(outputs_of(job));
}

}  // namespace

void validate(const StrainJob& job) {
  as_usage([&] { check(job); });
}

bool has_cutoff(const StrainJob& job) {
  return job.strain.cutoff != 0.0 || !job.type_cutoffs.empty();
}

std::vector<OutputSpec> outputs_of(const StrainJob& job) {
  std::vector<OutputSpec> outputs;
  if (!job.output.empty()) {
    outputs.push_back({Product::particles, job.output, io::table_format_of(job.output)});
  }
  if (!job.summary.empty()) outputs.push_back(side_table(Product::summary, job.summary));
  if (!job.profile) return outputs;
  fs::path path = job.profile_output;
  if (path.empty()) {
    require(!io::OutputFile::partial_path(outputs.at(0).path).empty(),
            "--profile needs --profile-output, as there is no output file to name it after");
    path = io::uncompressed(outputs[0].path).replace_extension(".profile.csv");
  }
  outputs.push_back(side_table(Product::profile, path));
  return outputs;
}

std::vector<std::string> cutoff_types(const StrainJob& job) {
  std::vector<std::string> types;
  for (const TypeCutoff& pair : job.type_cutoffs) {
    for (const std::string& type : {pair.first, pair.second}) {
      if (std::ranges::count(types, type) == 0) types.push_back(type);
    }
  }
  return types;
}

particles::StrainOptions kernel_options(const StrainJob& job) {
  const std::vector<std::string> types = cutoff_types(job);
  const auto code_of = [&](const std::string& type) {
    return static_cast<std::int32_t>(std::ranges::find(types, type) - types.begin());
  };
  particles::StrainOptions options = job.strain;
  options.check_cells = job.undo_flips && job.flip_evidence == io::FlipEvidence::automatic;
  for (const TypeCutoff& pair : job.type_cutoffs) {
    const particles::PairCutoff coded{code_of(pair.first), code_of(pair.second), pair.cutoff};
    for (const particles::PairCutoff& earlier : options.pair_cutoffs) {
      require(
          std::minmax(earlier.first, earlier.second) != std::minmax(coded.first, coded.second) ||
              earlier.cutoff == coded.cutoff,
          "types ", pair.first, " and ", pair.second, " have two cutoffs");
    }
    options.pair_cutoffs.push_back(coded);
  }
  return options;
}

std::string describe_convention(const StrainJob& job) {
  const particles::StrainOptions& strain = job.strain;
  const std::string rule = rule_name(strain.diameter_rule);
  return concat(
      "d2min is the ", strain.normalize == particles::Normalize::mean ? "mean" : "sum",
      " over neighbors in the ",
      strain.neighbors_from == particles::NeighborsFrom::current ? "current" : "reference",
      " frame, cutoff ", describe_cutoff(job), rule.empty() ? "" : ", diameter rule ", rule,
      strain.remove_cell_strain ? ", cell strain removed from F" : "");
}

std::map<std::string, std::string> options_by_flag(const StrainJob& job) {
  std::map<std::string, std::string> flags;
  const auto set = [&](const char* flag, bool is_given, const auto&... parts) {
    if (is_given) flags[flag] = concat(parts...);
  };
  const auto bound = [](std::optional<Index> value) { return value ? std::to_string(*value) : ""; };
  const FrameSlice& frames = job.frames;
  set("--frames", frames.start || frames.stop || frames.step != 1, bound(frames.start), ":",
      bound(frames.stop), ":", frames.step);
  if (const Index* index = std::get_if<Index>(&job.reference)) {
    set("--reference", *index != 0, *index);
  }
  if (const Lag* lag = std::get_if<Lag>(&job.reference)) set("--lag", true, lag->frames);
  set("--reference", std::holds_alternative<fs::path>(job.reference), "a file");
  set("--dimension", job.dimension != 0, job.dimension);
  if (job.box) {
    for (const double length : job.box->lengths) flags["--box"] += exact(length) + " ";
    set("--shear", job.box->shear != 0.0, exact(job.box->shear));
    set("--centered", job.box->centered, "on");
  }
  set("--reference-shear", job.reference_shear != 0.0, exact(job.reference_shear));
  if (const auto& axes = job.periodic) {
    set("--periodic", true, (*axes)[0] ? "x" : "", (*axes)[1] ? "y" : "", (*axes)[2] ? "z" : "");
  }
  set("--flips", job.flip_evidence == io::FlipEvidence::particles, "particles");
  set("--flips", job.flip_evidence == io::FlipEvidence::cells, "cells");
  set("--flips", !job.undo_flips, "none");
  set("--types", !job.types.empty(), io::joined(job.types, ","));

  const particles::StrainOptions& strain = job.strain;
  set("--cutoff", true, describe_cutoff(job));
  set("--normalize", strain.normalize == particles::Normalize::sum, "sum");
  set("--diameter-rule", strain.diameter_rule != DiameterRule::none,
      rule_name(strain.diameter_rule));
  set("--neighbors-from", strain.neighbors_from == particles::NeighborsFrom::current, "current");
  set("--remove-cell-strain", strain.remove_cell_strain, "on");
  set("--min-neighbors", strain.min_neighbors != 0, strain.min_neighbors);
  set("--images", strain.images == particles::Images::nearest, "nearest");
  set("--match", strain.match != particles::Match::automatic,
      strain.match == particles::Match::id ? "id" : "row");
  set("--clusters", job.cluster_threshold.has_value(), exact(job.cluster_threshold.value_or(0.0)));
  if (job.profile) {
    set("--profile", true, "axis ", job.profile->axis, " in ", job.profile->bins, " bins");
  }

  set("--report-types", !job.report_types.empty(), io::joined(job.report_types, ","));
  set("--columns", !job.columns.empty(), io::joined(job.columns, ","));
  set("--digits", job.digits != 8, job.digits);
  constexpr std::array output_flags{"--output", "--summary", "--profile-output"};
  for (const OutputSpec& output : outputs_of(job)) {
    set(output_flags.at(static_cast<std::size_t>(output.product)), true,
        output.path.filename().string());
  }
  return flags;
}

}  // namespace amorpha::workflow
