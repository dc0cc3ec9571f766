#include <amorpha/workflow/moduli_job.hpp>
#include <iostream>

#include "console.hpp"
#include "flags.hpp"

namespace amorpha::app {
namespace {

/// The flags as typed; those that need no translation go straight into `job`.
struct ModuliFlags {
  workflow::ModuliJob job;
  ComputeFlags compute;
  InputFlags input;
  std::string potential, dipole, masses, preconditioner, output, summary, fields;
};

std::vector<std::int64_t> parse_dipole(const std::string& text) {
  std::vector<std::int64_t> ids;
  for (const std::string& item : split(text)) {
    const std::optional<std::int64_t> id = parse_number<std::int64_t>(item);
    if (!id) throw workflow::UsageError(concat("--dipole has '", item, "', which is not an id"));
    ids.push_back(*id);
  }
  return ids;
}

/// "1=1,2=2.5"
std::map<std::string, double> parse_masses(const std::string& text) {
  std::map<std::string, double> masses;
  for (const std::string& item : split(text)) {
    const std::vector<std::string> sides = split(item, '=');
    if (sides.size() != 2) {
      throw workflow::UsageError(
          concat("--masses has '", item, "', but a type's mass is written as 2=1.5"));
    }
    if (!masses.emplace(sides[0], parse_length("--masses", sides[1])).second) {
      throw workflow::UsageError(concat("--masses has the type ", sides[0], " twice"));
    }
  }
  return masses;
}

workflow::ModuliJob to_job(const ModuliFlags& flags) {
  workflow::ModuliJob job = flags.job;
  job.potential = flags.potential;
  job.dipole = parse_dipole(flags.dipole);
  if (flags.masses.find('=') != std::string::npos) {
    job.masses = parse_masses(flags.masses);
  } else if (!flags.masses.empty()) {
    job.masses = flags.masses;
  }
  for (const auto kind : {glass::Preconditioner::block_jacobi, glass::Preconditioner::multigrid}) {
    if (flags.preconditioner == glass::name_of(kind)) job.options.preconditioner = kind;
  }
  job.output = flags.output;
  job.summary = flags.summary;
  job.fields = flags.fields;
  return job;
}

bool prints_report(const ModuliFlags& flags) {
  for (const std::string& path : {flags.output, flags.summary, flags.fields}) {
    if (path == "-" || path == "/dev/stdout" || path == "/dev/fd/1") return false;
  }
  return !flags.compute.quiet || (flags.output.empty() && flags.summary.empty());
}

void run(const ModuliFlags& flags, Context& context) {
  Console console(flags.compute.quiet);
  const Executor exec = flags.compute.start(context);
  workflow::ModuliJob job = to_job(flags);
  job.input = flags.input.parsed(console, context);
  if (prints_report(flags)) {
    job.print = [&](const std::string& lines) {
      console.clear_bar();
      std::cout << lines << std::flush;
    };
  }
  console.note_start(exec, context.ranks);
  const workflow::ModuliJobResult result =
      workflow::run_moduli(exec, job, console.reporter(), context.ranks);
  if (!result.files.empty()) console.note_end("the moduli of ", result.frames, result.files);
}

void add_response_options(Group group, ModuliFlags& flags) {
  group
      .option("--potential", flags.potential, "JSON",
              "The pair potential: lj_shifted_force, soft_sphere, ipl_smoothed or table")
      ->required();
  group.flag("--relax", flags.job.relax, "Minimize the energy first, in the fixed cell");
  CLI::Option* modes =
      group
          .option("--modes", flags.job.modes, "N",
                  "The lowest N modes, and a softness that correlates with rearrangements")
          ->check(within(Index{1}, glass::max_modes));
  group.option("--masses", flags.masses, "COLUMN|TYPE=MASS,...", "For the modes (default: all 1)")
      ->needs(modes);
  group.option("--dipole", flags.dipole, "ID[,ID]",
               "The response to pushing this pair apart (default partner: the nearest)");
}

void add_solver_options(Group group, ModuliFlags& flags) {
  glass::ElasticOptions& options = flags.job.options;
  group.option("--rtol", options.rtol, "T", "The relative residual of each solve (default 1e-10)");
  group.option("--force-tolerance", options.force_tolerance, "F",
               "The largest force component of a minimum (default: by the pairs' forces)");
  group.option("--min-overlap", options.min_overlap, "X",
               "For finding rattlers: a contact has 1 - r/cutoff over this");
  group.choice("--preconditioner", flags.preconditioner, "auto|block-jacobi|multigrid",
               "Default: chosen for each frame");
  group.option("--max-iterations", options.max_iterations, "N", "Of each solve (default 100000)");
}

void add_output_options(Group group, ModuliFlags& flags) {
  group.option("-o,--output", flags.output, "FILE",
               ".json, or .csv or .txt as --summary; also .gz or .zst; - for JSON on stdout");
  group.option("--summary", flags.summary, "CSV", "One row for each frame");
  group.option("--fields", flags.fields, "FILE",
               "Results for each particle: .dump, .lammpstrj, .csv, .xyz or .txt");
  group.option("--digits", flags.job.digits, "N", "Significant digits in these two (default 8)");
  add_overwrite_flag(group, flags.job.overwrite);
  add_resume_flags(group, flags.job.resume, flags.job.checkpoint_every);
}

}  // namespace

void add_moduli(CLI::App& app, Context& context) {
  const auto flags = std::make_shared<ModuliFlags>();
  CLI::App* command =
      app.add_subcommand("moduli", "Compute the elastic moduli and soft modes of a glass");
  flags->input.add_paths_to(*command, "CONFIG");
  add_response_options({*command, "The response"}, *flags);
  add_solver_options({*command, "Solving"}, *flags);
  flags->input.add_to({*command, "Input"}, "compute");
  add_output_options({*command, "Output"}, *flags);
  flags->compute.add_to(*command);
  command->footer(
      "Example: amorpha moduli glass.dump --potential ka.json --relax --modes 10 --fields "
      "fields.dump -o moduli.json");
  command->callback([flags, &context] { run(*flags, context); });
}

}  // namespace amorpha::app
