#include "console.hpp"
#include "flags.hpp"

namespace amorpha::app {
namespace {

struct CorrelateFlags : AverageFlags {
  std::string field, rmax, smoothing, map;
  int bins = 0;
  int pixels = 0;
};

void run(const CorrelateFlags& flags, Context& context) {
  Console console(flags.compute.quiet);
  const Executor exec = flags.compute.start(context);
  const auto length = [](std::string_view flag, const std::string& text) {
    return text.empty() ? 0.0 : parse_length(flag, text);
  };
  const workflow::CorrelationJob job{
      .input = flags.input.parsed(console, context),
      .field = flags.field,
      .options = {.rmax = length("--rmax", flags.rmax),
                  .smoothing = length("--smoothing", flags.smoothing),
                  .bins = flags.bins,
                  .pixels = flags.pixels,
                  .plane = flags.parsed_plane().value_or(glass::Plane::xy),
                  .tolerance = flags.tolerance},
      .digits = flags.digits,
      .output = flags.output,
      .map = flags.map,
      .overwrite = flags.overwrite};
  console.note_start(exec, context.ranks);
  const workflow::AverageJobResult result =
      workflow::run_correlation(exec, job, console.reporter(), context.ranks);
  if (context.ranks.is_first()) console.note_end("the average of ", result.frames, result.files);
}

}  // namespace

void add_correlate(CLI::App& app, Context& context) {
  const auto flags = std::make_shared<CorrelateFlags>();
  CLI::App* command =
      app.add_subcommand("correlate", "Average the spatial correlation of a column over frames");
  Group group(*command, "The correlation");
  group.option("--field", flags->field, "COLUMN", "Such as d2min or Fxy from amorpha strain")
      ->required();
  group.option("--rmax", flags->rmax, "R", "The longest distance (default: half the least width)");
  group.option("--smoothing", flags->smoothing, "SIGMA",
               "The Gaussian that pairs are blurred by (default: half a particle spacing)");
  group.option("--bins", flags->bins, "N", "Steps from 0 to R (default: half the smoothing each)")
      ->check(within(1, glass::max_bins));
  group.choice("--plane", flags->plane, "xy|xz|yz",
               "Of the map and the cos 4 theta part (default xy)");
  group.option("--tolerance", flags->tolerance, "T", "Of the pair sums (default 1e-6)");
  Group output = flags->add_to(*command, "The radial average and cos 4 theta part");
  CLI::Option* map = output.option("--map", flags->map, "CSV", "The correlation in the plane");
  output.option("--pixels", flags->pixels, "N", "The map's steps from 0 to R (default: up to 100)")
      ->check(within(1, glass::max_pixels))
      ->needs(map);
  command->footer("Example: amorpha correlate strain.dump --field Fxy --map map.csv -o radial.csv");
  command->callback([flags, &context] { run(*flags, context); });
}

}  // namespace amorpha::app
