#include "console.hpp"
#include "flags.hpp"

namespace amorpha::app {
namespace {

struct StructureFactorFlags : AverageFlags {
  std::string qmax;
  int bins = 0;
  bool partial = false;
};

void run(const StructureFactorFlags& flags, Context& context) {
  Console console(flags.compute.quiet);
  const Executor exec = flags.compute.start(context);
  const workflow::StructureFactorJob job{.input = flags.input.parsed(console, context),
                                         .options = {.qmax = parse_length("--qmax", flags.qmax),
                                                     .bins = flags.bins,
                                                     .plane = flags.parsed_plane(),
                                                     .tolerance = flags.tolerance},
                                         .partial = flags.partial,
                                         .digits = flags.digits,
                                         .output = flags.output,
                                         .overwrite = flags.overwrite};
  console.note_start(exec, context.ranks);
  const workflow::AverageJobResult result =
      workflow::run_structure_factor(exec, job, console.reporter(), context.ranks);
  if (context.ranks.is_first()) console.note_end("the average of ", result.frames, result.files);
}

}  // namespace

void add_structure_factor(CLI::App& app, Context& context) {
  const auto flags = std::make_shared<StructureFactorFlags>();
  CLI::App* command =
      app.add_subcommand("structure-factor", "Average the static structure factor over frames");
  Group group(*command, "Wavevectors");
  group.option("--qmax", flags->qmax, "Q", "The longest, in radians per length")->required();
  group
      .option("--bins", flags->bins, "N",
              "Shells, or pixels from 0 to Q (default: as fine as the cell allows)")
      ->check(within(1, glass::max_bins));
  group.choice("--plane", flags->plane, "xy|xz|yz", "Pixels in this plane instead of shells");
  group.flag("--partial", flags->partial, "Add a column for each pair of types");
  group.option("--tolerance", flags->tolerance, "T", "Of the amplitudes (default 1e-6)");
  flags->add_to(*command, "The table");
  command->footer("Example: amorpha structure-factor glass.dump --qmax 12 --partial -o sq.csv");
  command->callback([flags, &context] { run(*flags, context); });
}

}  // namespace amorpha::app
