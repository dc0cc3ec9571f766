// Makes a subcommand of an analysis, from its declaration alone.

#include <amorpha/workflow/job.hpp>
#include <iostream>

#include "console.hpp"
#include "trajectory_flags.hpp"

namespace amorpha::app {
namespace {

struct JobFlags {
  TrajectoryFlags input;
  ComputeFlags compute;
  workflow::Settings settings;
};

void run_analysis(const workflow::MakeAnalysis& make, const JobFlags& flags, Context& context) {
  Console console(flags.compute.quiet);
  const Executor exec = flags.compute.start(context);
  const workflow::Reporter reporter =
      context.ranks.is_first() ? console.reporter() : workflow::Reporter{};
  const workflow::Job job{.source = {.paths = flags.input.files(reporter)},
                          .analyses = {{make}},
                          .settings = flags.settings,
                          .returns = std::vector<std::string>{}};
  console.note_start(exec, context.ranks);
  const workflow::JobResult result = workflow::run(exec, job, reporter, context.ranks);
  if (!result.files.empty()) console.note_end(result.description, result.files);
}

void add_flag_for(CLI::App& command, const workflow::Option& option, workflow::Settings& settings) {
  const std::string flag = (option.name == "output" ? "-o,--" : "--") + option.name;
  const auto set = [&settings, name = option.name](const std::string& text) {
    settings[name] = text;
  };
  const auto toggle = [set](std::int64_t count) { set(count > 0 ? "true" : "false"); };
  CLI::Option* added = option.form.empty()
                           ? command.add_flag_function(flag, toggle, option.help)
                           : command.add_option_function<std::string>(flag, set, option.help)
                                 ->type_name(option.form);
  added->required(option.is_required)->group(option.group);
}

}  // namespace

void add_analyses(CLI::App& app, Context& context) {
  for (const workflow::MakeAnalysis& make : workflow::registered_analyses()) {
    const workflow::Declaration declared = workflow::describe(make);
    const auto flags = std::make_shared<JobFlags>();
    CLI::App* command = app.add_subcommand(declared.name, declared.purpose);
    for (const workflow::Option& option : declared.options.all()) {
      add_flag_for(*command, option, flags->settings);
    }
    flags->input.add_to(*command, "TRAJ")->required();
    flags->compute.add_to(*command);
    command->footer(concat("Example: amorpha ", declared.name, " ", declared.example));
    command->callback([make, flags, &context] { run_analysis(make, *flags, context); });
  }
}

}  // namespace amorpha::app
