#include <algorithm>
#include <amorpha/amg/solve.hpp>
#include <amorpha/io/content.hpp>
#include <amorpha/io/matrix_market.hpp>
#include <amorpha/io/output_file.hpp>
#include <amorpha/io/table_writer.hpp>
#include <cmath>
#include <iostream>

#include "console.hpp"
#include "group.hpp"
#include "linear_system.hpp"
#include "solve_report.hpp"

namespace amorpha::app {
namespace {

/// The flags as typed; those that need no translation go straight into the options.
struct SolveFlags {
  amg::HierarchyOptions setup;
  amg::SolveOptions iteration;
  ComputeFlags compute;
  std::string matrix, rhs, guess, near_null, coordinates, output;
  std::string method, smoother, cycle, precision;
  std::optional<Index> block_size;
  bool json = false;
  bool overwrite = false;
};

/// What the files hold, on the executor's device. The last two may be empty.
struct SolveInputs {
  sparse::Matrix a;
  Array<double, 2> b, guess, near_null;
  Index block_size = 1;
};

void check_solve_flags(const SolveFlags& flags) {
  using workflow::UsageError;
  for (const auto& [flag, tolerance] :
       {std::pair("--rtol", flags.iteration.rtol), {"--atol", flags.iteration.atol}}) {
    if (tolerance >= 0.0 && std::isfinite(tolerance)) continue;
    throw UsageError(concat(flag, " is ", tolerance, ", but must be finite and 0 or more"));
  }
  if (const double theta = flags.setup.threshold; std::isnan(theta) || theta < 0.0 || theta > 1.0)
    throw UsageError(concat("--threshold is ", theta, ", but must be 0 to 1"));
  if (flags.json && flags.output == "-")
    throw UsageError("--json and -o - would both write to standard output; name a file for -o");
}

/// Fails before the work, rather than after it.
void check_solve_output(const SolveFlags& flags) {
  namespace fs = std::filesystem;
  if (flags.output.empty() || flags.output == "-") return;
  std::error_code absent;
  if (fs::is_directory(flags.output, absent))
    throw Error(concat(flags.output, ": it is a folder, but -o must name a file"));
  const fs::path partial = io::OutputFile::partial_path(flags.output);
  if (partial.empty()) return;  // Opening a pipe only to close it would end its reader.
  protect_inputs({flags.output, partial},
                 {flags.matrix, flags.rhs, flags.guess, flags.near_null, flags.coordinates});
  if (!flags.overwrite) {
    workflow::as_usage([&] { io::require_replaceable(flags.output, io::Content::solution); });
  }
  const io::OutputFile trial(flags.output);
}

Array<double, 2> all_ones(const Executor& exec, Index rows) {
  const std::vector<double> ones(static_cast<std::size_t>(rows), 1.0);
  return to_device(exec, View<const double, 2>(ones.data(), {rows, 1}));
}

SolveInputs read_solve_inputs(const Executor& exec, const SolveFlags& flags) {
  SolveInputs inputs{read_square_matrix(exec, flags.matrix), {}, {}, {}};
  const Index rows = inputs.a.shape().rows;
  inputs.b = flags.rhs.empty() ? all_ones(exec, rows) : read_vectors(exec, flags.rhs, rows);
  if (!flags.guess.empty()) {
    inputs.guess = read_vectors(exec, flags.guess, rows);
    require(inputs.guess.extent(1) == inputs.b.extent(1), flags.guess, ": it has ",
            inputs.guess.extent(1), " columns, but the right-hand side has ", inputs.b.extent(1));
  }
  if (!flags.near_null.empty()) {
    inputs.near_null = read_vectors(exec, flags.near_null, rows);
    require(inputs.near_null.extent(1) <= amg::max_candidates, flags.near_null, ": it has ",
            inputs.near_null.extent(1), " near-null vectors, but the limit is ",
            amg::max_candidates);
  }
  if (!flags.coordinates.empty()) {
    const Array<double, 2> points = read_coordinates(exec, flags.coordinates, rows);
    inputs.near_null = amg::rigid_body_modes(exec, points.view());
    inputs.block_size = points.extent(1);
  }
  inputs.block_size = flags.block_size.value_or(inputs.block_size);
  return inputs;
}

/// Takes the matrix out of `inputs`.
amg::Hierarchy hierarchy_for(const Executor& exec, const SolveFlags& flags, SolveInputs& inputs) {
  using amg::Smoother;
  amg::HierarchyOptions options = flags.setup;
  options.near_null = inputs.near_null.view();
  options.block_size = inputs.block_size;
  for (const Smoother kind : {Smoother::chebyshev, Smoother::l1_jacobi, Smoother::block_jacobi}) {
    if (flags.smoother == name_of(kind)) options.smoother = kind;
  }
  if (flags.cycle == "w") options.cycle = amg::Cycle::w;
  if (flags.precision == "float32") options.precision = sparse::Precision::float32;
  if (flags.precision == "float64") options.precision = sparse::Precision::float64;
  try {
    return {exec, std::move(inputs.a), options};
  } catch (const amg::BadRow& error) {
    throw InvalidArgument(concat(flags.matrix, ": row ", error.row() + 1, " of the matrix ",
                                 error.fault(), " (rows count from 1)"));
  } catch (const InvalidArgument& error) {
    // The options and the other files have been checked.
    throw InvalidArgument(concat(flags.matrix, ": ", error.what()));
  }
}

amg::SolveOptions iteration_options(const SolveFlags& flags, const SolveInputs& inputs,
                                    Console& console) {
  amg::SolveOptions options = flags.iteration;
  options.guess = inputs.guess.view();
  for (const amg::Method method : {amg::Method::cg, amg::Method::gmres}) {
    if (flags.method == name_of(method)) options.method = method;
  }
  // The residual falls about geometrically, so its logarithm measures the way gone.
  const double goal = std::log(std::clamp(options.rtol, 1e-16, 0.5));
  const auto columns = static_cast<double>(inputs.b.extent(1));
  options.callback = [&console, goal, columns, done = Index{0}](const amg::Iteration& now) mutable {
    const double share = now.residual < 1.0 ? std::min(std::log(now.residual) / goal, 1.0) : 0.0;
    console.progress({++done, (static_cast<double>(now.column) + share) / columns, "iteration"});
    return false;
  };
  return options;
}

void run_solve(const SolveFlags& flags, Context& context) {
  Console console(flags.compute.quiet);
  const Executor exec = flags.compute.start(context);
  if (!context.ranks.is_first()) return;
  check_solve_flags(flags);
  check_solve_output(flags);
  console.note_start(exec, {});
  auto lap = [&, before = console.elapsed_seconds()]() mutable {
    exec.synchronize();
    const double now = console.elapsed_seconds();
    return now - std::exchange(before, now);
  };

  SolveTimes seconds;
  SolveInputs inputs = read_solve_inputs(exec, flags);
  seconds.read = lap();
  if (flags.rhs.empty()) console.note("no --rhs, so the right-hand side is all ones");
  const amg::Hierarchy hierarchy = hierarchy_for(exec, flags, inputs);
  seconds.setup = lap();
  std::istringstream table(to_string(hierarchy));
  for (std::string line; std::getline(table, line);) console.note(line);
  const amg::SolveOptions options = iteration_options(flags, inputs, console);
  const amg::Solution solution = amg::solve(exec, hierarchy, inputs.b.view(), options);
  seconds.solve = lap();
  console.note(concat("set up in ", io::format_real(seconds.setup, 3), " s, iterated for ",
                      io::format_real(seconds.solve, 3), " s"));
  if (!flags.output.empty()) {
    io::write_matrix_market(exec, flags.output, solution.x.view());
    console.note_end("", {flags.output});
  }
  seconds.write = lap();

  if (flags.json) std::cout << solve_report(hierarchy, solution, options, seconds) << '\n';
  if (!solution.converged()) throw Error(why_unconverged(solution));
  console.note(how_converged(solution));
}

template <class T>
std::string with_default(const char* help, T value) {
  return concat(help, " (default ", value, ")");
}

void add_solve_files(Group group, SolveFlags& flags) {
  group.option("--rhs", flags.rhs, "B.mtx", "Right-hand sides, as columns (default: all ones)");
  group.option("--guess,--x0", flags.guess, "X.mtx", "A first guess for each (default: zero)");
  CLI::Option* near_null = group.option("--near-null", flags.near_null, "B.mtx",
                                        "Vectors that the matrix nearly annihilates, as columns");
  group
      .option("--coordinates", flags.coordinates, "C.mtx",
              "A row for each node; their rigid-body modes are the near-null vectors")
      ->excludes(near_null);
  group
      .option("--block-size", flags.block_size, "N",
              "The rows of a node (default: 1, or the columns of --coordinates)")
      ->check(within<Index>(1, amg::max_block_size));
  group.option("-o,--output", flags.output, "X.mtx",
               "The solution, also if it did not converge; also .gz or .zst; - for stdout");
  group.flag("--overwrite", flags.overwrite, "Replace a file that is not a solution by amorpha");
  group.flag("--json", flags.json, "Print the status, levels, history and times to stdout");
}

void add_iteration_options(Group group, SolveFlags& flags) {
  amg::SolveOptions& options = flags.iteration;
  group.option(
      "--rtol", options.rtol, "T",
      with_default("Stop once |b - A x| <= T |b|, and 10 T with balanced rows", options.rtol));
  group.option("--atol", options.atol, "T", with_default("Or once |b - A x| <= T", options.atol));
  group
      .option("--max-iterations", options.max_iterations, "N",
              with_default("For each right-hand side", options.max_iterations))
      ->check(within<Index>(0, std::numeric_limits<int>::max()));
  group.choice("--method", flags.method, "cg|gmres", "Default: cg if the matrix allows it");
  group
      .option("--restart", options.restart, "N",
              with_default("Iterations before GMRES starts again", options.restart))
      ->check(within<Index>(1, amg::max_restart));
}

void add_multigrid_options(Group group, SolveFlags& flags) {
  amg::HierarchyOptions& options = flags.setup;
  group.choice("--smoother", flags.smoother, "chebyshev|l1-jacobi|block-jacobi",
               "Default: chebyshev for a symmetric matrix");
  group
      .option("--sweeps", options.sweeps, "N",
              with_default("Before and after each coarse correction", options.sweeps))
      ->check(within<Index>(1, amg::max_sweeps));
  group.choice("--cycle", flags.cycle, "v|w", "Default: v");
  group.choice("--precision", flags.precision, "float32|float64",
               "Of the cycle (default: float32 where that is safe)");
  group.option("--threshold", options.threshold, "THETA",
               with_default("Of a strong connection, from 0 to 1", options.threshold));
  group
      .option("--coarsest-rows", options.coarsest_rows, "N",
              with_default("A level this small is inverted", options.coarsest_rows))
      ->check(within<Index>(1, amg::max_coarsest_rows));
}

}  // namespace

void add_solve(CLI::App& app, Context& context) {
  const auto flags = std::make_shared<SolveFlags>();
  CLI::App* command = app.add_subcommand("solve", "Solve a sparse linear system by multigrid");
  command->add_option("MATRIX", flags->matrix, "A Matrix Market file, as all the others are")
      ->required()
      ->type_name("");
  add_solve_files({*command, "Input and output"}, *flags);
  add_iteration_options({*command, "The iteration"}, *flags);
  add_multigrid_options({*command, "The hierarchy"}, *flags);
  flags->compute.add_to(*command);
  command->footer("Example: amorpha solve A.mtx --rhs b.mtx -o x.mtx");
  command->callback([flags, &context] { run_solve(*flags, context); });
}

}  // namespace amorpha::app
