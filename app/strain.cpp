#include <amorpha/workflow/strain_job.hpp>

#include "command.hpp"
#include "console.hpp"
#include "flags.hpp"
#include "group.hpp"

namespace amorpha::app {
namespace {

using workflow::UsageError;

/// The flags as typed; those that need no translation go straight into `job`.
struct StrainFlags {
  workflow::StrainJob job;
  ComputeFlags compute;
  InputFlags input;
  std::string cutoff, reference, normalize, diameter_rule, neighbors_from;
  std::string flips, images, match, report_types, columns, profile;
  std::string output, summary, profile_output;
  std::optional<Index> lag;
  int profile_bins = particles::ProfileOptions{}.bins;
};

/// "1.5", "1-1=1.4,1-2=1.2,2-2=1.1", or both.
void parse_cutoffs(const std::string& text, workflow::StrainJob& job) {
  for (const std::string& item : split(text)) {
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos) {
      if (job.strain.cutoff != 0.0)
        throw UsageError("--cutoff has two plain cutoffs; write decimals with a point");
      job.strain.cutoff = parse_length("--cutoff", item);
      continue;
    }
    const std::vector<std::string> types = split(item.substr(0, equals), '-');
    if (types.size() != 2)
      throw UsageError(
          concat("--cutoff has '", item, "', but a pair's cutoff is written as 1-2=1.25"));
    job.type_cutoffs.push_back(
        {types[0], types[1], parse_length("--cutoff", item.substr(equals + 1))});
  }
}

workflow::StrainJob to_job(const StrainFlags& flags, const workflow::FrameInput& input) {
  workflow::StrainJob job = flags.job;
  job.inputs = input.paths;
  job.frames = input.frames;
  job.dimension = input.dimension;
  job.box = input.box;
  job.periodic = input.periodic;
  job.types = input.types;
  parse_cutoffs(flags.cutoff, job);
  if (flags.lag) {
    job.reference = workflow::Lag{*flags.lag};
  } else if (const std::optional<Index> index = parse_number<Index>(flags.reference)) {
    job.reference = *index;
  } else if (!flags.reference.empty()) {
    job.reference = std::filesystem::path(flags.reference);
  }
  if (flags.normalize == "sum") job.strain.normalize = particles::Normalize::sum;
  if (flags.diameter_rule == "shift") job.strain.diameter_rule = particles::DiameterRule::shift;
  if (flags.diameter_rule == "scale") job.strain.diameter_rule = particles::DiameterRule::scale;
  if (flags.neighbors_from == "current")
    job.strain.neighbors_from = particles::NeighborsFrom::current;
  job.undo_flips = flags.flips != "none";
  if (flags.flips == "particles") job.flip_evidence = io::FlipEvidence::particles;
  if (flags.flips == "cells") job.flip_evidence = io::FlipEvidence::cells;
  if (flags.images == "nearest") job.strain.images = particles::Images::nearest;
  if (flags.match == "id") job.strain.match = particles::Match::id;
  if (flags.match == "row") job.strain.match = particles::Match::row;
  job.report_types = split(flags.report_types);
  job.columns = split(flags.columns);
  if (!flags.profile.empty())
    job.profile = {.axis = flags.profile[0] - 'x', .bins = flags.profile_bins};
  job.output = flags.output;
  job.summary = flags.summary;
  job.profile_output = flags.profile_output;
  return job;
}

void run(const StrainFlags& flags, Context& context) {
  Console console(flags.compute.quiet);
  const Executor exec = flags.compute.start(context);
  const workflow::StrainJob job = to_job(flags, flags.input.parsed(console, context));
  console.note_start(exec, context.ranks);
  const workflow::StrainJobResult result =
      workflow::run_strain(exec, job, console.reporter(), context.ranks);
  if (context.ranks.is_first()) console.note_end("", result.frames, result.files);
}

void add_fit_options(Group group, StrainFlags& flags) {
  group.option("--cutoff", flags.cutoff, "R",
               "Neighbor radius; by pair of types as 1-1=1.4,1-2=1.2, with R for the rest");
  group.choice("--normalize", flags.normalize, "mean|sum",
               "D2min per neighbor (default), or summed as in OVITO");
  group.choice("--diameter-rule", flags.diameter_rule, "shift|scale",
               "Let the cutoff follow the particles' diameters");
  group.choice("--neighbors-from", flags.neighbors_from, "reference|current",
               "The frame that decides who is a neighbor");
  group.flag("--remove-cell-strain", flags.job.strain.remove_cell_strain,
             "Take the affine deformation out of F");
  group.option("--min-neighbors", flags.job.strain.min_neighbors, "N",
               "Mark particles with fewer neighbors invalid");
}

void add_input_options(Group group, StrainFlags& flags) {
  CLI::Option* reference = group.option("--reference", flags.reference, "K|FILE",
                                        "Compare with frame K (default 0) or another file");
  group.option("--lag", flags.lag, "K", "Compare each frame with the one K before it")
      ->excludes(reference);
  group.choice("--flips", flags.flips, "auto|particles|cells|none",
               "What shows a box flip; none takes cells as stored");
  group.choice("--images", flags.images, "recorded|nearest",
               "Follow xu and image flags (default), or ignore them");
  group.choice("--match", flags.match, "id|row",
               "Insist on how particles are matched (default: by id if there is one)");
  CLI::Option* box = flags.input.add_to(group, "write");
  group
      .option("--reference-shear", flags.job.reference_shear, "STRAIN",
              "The --shear of the reference file")
      ->needs(box);
}

void add_output_options(Group group, StrainFlags& flags) {
  group.option("-o,--output", flags.output, "FILE",
               ".dump, .lammpstrj, .csv, .xyz or .txt, also .gz or .zst; - for stdout");
  group.option("--columns", flags.columns, "LIST",
               "Any of default, position0, F-I, E, R, U, nonaffine, single or input columns");
  group.option("--digits", flags.job.digits, "N", "Significant digits (default 8)");
  group.option("--report-types", flags.report_types, "LIST",
               "Write and summarize only these types; all stay neighbors");
  group.option("--summary", flags.summary, "CSV", "One row of statistics for each frame");
  group.option("--clusters", flags.job.cluster_threshold, "THRESHOLD",
               "Label connected particles whose D2min exceeds this");
  CLI::Option* profile = group.choice("--profile", flags.profile, "x|y|z",
                                      "Average D2min and shear strain in slabs along this axis");
  group.option("--profile-bins", flags.profile_bins, "N", "The number of slabs (default 32)")
      ->check(within(1, particles::max_profile_bins))
      ->needs(profile);
  group.option("--profile-output", flags.profile_output, "CSV",
               "Default: the output's name, ending in .profile.csv");
  add_overwrite_flag(group, flags.job.overwrite);
  add_resume_flags(group, flags.job.resume, flags.job.checkpoint_every);
}

}  // namespace

void add_strain(CLI::App& app, Context& context) {
  const auto flags = std::make_shared<StrainFlags>();
  CLI::App* command =
      app.add_subcommand("strain", "Compute D2min and local strain along a trajectory");
  flags->input.add_paths_to(*command);
  add_fit_options({*command, "The fit"}, *flags);
  add_input_options({*command, "Input"}, *flags);
  add_output_options({*command, "Output"}, *flags);
  flags->compute.add_to(*command);
  command->footer(
      "Example: amorpha strain shear.dump --cutoff 1.5 --lag 1 --summary summary.csv -o "
      "strain.dump");
  command->callback([flags, &context] { run(*flags, context); });
}

}  // namespace amorpha::app
