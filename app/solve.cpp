#include <algorithm>
#include <amorpha/amg/solve.hpp>
#include <amorpha/io/content.hpp>
#include <amorpha/io/matrix_market.hpp>
#include <amorpha/io/output_file.hpp>
#include <amorpha/io/table_writer.hpp>
#include <cmath>
#include <iostream>
#include <sstream>

#include "command.hpp"
#include "console.hpp"
#include "linear_system.hpp"
#include "solve_report.hpp"

namespace amorpha::app {
namespace {

struct SolveFlags {
  amg::HierarchyOptions setup;
  amg::SolveOptions iteration;
  ComputeFlags compute;
  std::string matrix, rhs, guess, near_null, coordinates, nodes, output;
  Index block_size = 0;  ///< 0 if it is not given.
  bool json = false;
  bool overwrite = false;
};

/// What the files hold, on the executor's device. The last three arrays may be empty.
struct SolveInputs {
  sparse::Matrix a;
  FileColumns b = {}, guess = {}, near_null = {};
  Array<std::int32_t, 2> nodes = {};
  Index block_size = 1;
};

/// Fails before the work, rather than after it.
void check_solve_output(const SolveFlags& flags) {
  namespace fs = std::filesystem;
  require(!flags.json || flags.output != "-",
          "--json and -o - would both write to standard output; name a file for -o");
  if (flags.output.empty() || flags.output == "-") return;
  std::error_code absent;
  if (fs::is_directory(flags.output, absent))
    throw Error(concat(flags.output, ": it is a folder, but -o must name a file"));
  const fs::path partial = io::OutputFile::partial_path(flags.output);
  if (partial.empty()) return;  // Opening a pipe only to close it would end its reader.
  protect_inputs({flags.output, partial}, {flags.matrix, flags.rhs, flags.guess, flags.near_null,
                                           flags.coordinates, flags.nodes});
  if (!flags.overwrite) io::require_replaceable(flags.output, io::Content::solution);
  const io::OutputFile trial(flags.output);
}

FileColumns all_ones(const Executor& exec, Index rows) {
  const std::vector<double> ones(static_cast<std::size_t>(rows), 1.0);
  return {to_device(exec, View<const double, 2>(ones.data(), {rows, 1})), {}};
}

/// Runs a step whose errors are about this file.
template <class Step>
auto naming_file(const std::string& path, const Step& step) {
  try {
    return step();
  } catch (const amg::BadRow& error) {
    throw InvalidArgument(concat(path, ": row ", error.row() + 1, " of the matrix ", error.fault(),
                                 " (rows count from 1)"));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(concat(path, ": ", error.what()));
  }
}

void read_rigid_body_modes(const Executor& exec, const SolveFlags& flags, SolveInputs& inputs) {
  if (flags.nodes.empty()) {
    const Array<double, 2> points =
        read_coordinates(exec, flags.coordinates, inputs.a.shape().rows);
    inputs.near_null.real = amg::rigid_body_modes(exec, points.view());
    inputs.block_size = points.extent(1);
    return;
  }
  const Array<double, 2> points = read_coordinates(exec, flags.coordinates, std::nullopt);
  inputs.near_null.real = naming_file(
      flags.nodes, [&] { return amg::rigid_body_modes(exec, points.view(), inputs.nodes.view()); });
}

SolveInputs read_solve_inputs(const Executor& exec, const SolveFlags& flags) {
  SolveInputs inputs{read_square_matrix(exec, flags.matrix)};
  const Index rows = inputs.a.shape().rows;
  inputs.b = flags.rhs.empty() ? all_ones(exec, rows) : read_vectors(exec, flags.rhs, rows);
  if (!flags.guess.empty()) {
    inputs.guess = read_vectors(exec, flags.guess, rows);
    require(inputs.guess.count() == inputs.b.count(), flags.guess, ": it has ",
            inputs.guess.count(), " columns, but the right-hand side has ", inputs.b.count());
  }
  if (inputs.a.is_complex() || inputs.guess.is_complex()) make_complex(exec, inputs.b);
  if (!flags.near_null.empty()) {
    inputs.near_null = read_vectors(exec, flags.near_null, rows);
    require(inputs.near_null.count() <= amg::max_candidates, flags.near_null, ": it has ",
            inputs.near_null.count(), " near-null vectors, but the limit is ", amg::max_candidates);
  }
  if (!flags.nodes.empty()) inputs.nodes = read_nodes(exec, flags.nodes, rows);
  if (!flags.coordinates.empty()) read_rigid_body_modes(exec, flags, inputs);
  if (flags.block_size > 0) inputs.block_size = flags.block_size;
  return inputs;
}

/// Takes the matrix out of `inputs`.
amg::Hierarchy hierarchy_for(const Executor& exec, const SolveFlags& flags, SolveInputs& inputs) {
  amg::HierarchyOptions options = flags.setup;
  options.near_null = inputs.near_null.real.view();
  options.complex_near_null = inputs.near_null.complex.view();
  options.block_size = inputs.block_size;
  options.nodes = inputs.nodes.view();
  // The options and the other files have been checked.
  return naming_file(flags.matrix,
                     [&] { return amg::Hierarchy(exec, std::move(inputs.a), options); });
}

amg::SolveOptions iteration_options(const SolveFlags& flags, const SolveInputs& inputs,
                                    Console& console) {
  amg::SolveOptions options = flags.iteration;
  options.guess = inputs.guess.real.view();
  options.complex_guess = inputs.guess.complex.view();
  // The residual falls about geometrically, so its logarithm measures the way gone.
  const double goal = std::log(std::clamp(options.rtol, 1e-16, 0.5));
  const auto columns = static_cast<double>(inputs.b.count());
  options.callback = [&console, goal, columns, done = Index{0}](const amg::Iteration& now) mutable {
    const double share = now.residual < 1.0 ? std::min(std::log(now.residual) / goal, 1.0) : 0.0;
    console.progress({++done, (static_cast<double>(now.column) + share) / columns, "iteration"});
    return false;
  };
  return options;
}

void run_solve(const SolveFlags& flags, Ranks& ranks) {
  Console console(flags.compute.quiet);
  const Executor exec = flags.compute.start(ranks);
  if (!ranks.is_first()) return;
  workflow::as_usage([&] { check_solve_output(flags); });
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
  const auto solve_and_write = [&](auto b) {
    auto found = naming_file(flags.matrix, [&] { return amg::solve(exec, hierarchy, b, options); });
    seconds.solve = lap();
    console.note(concat("set up in ", io::format_real(seconds.setup, 3), " s, iterated for ",
                        io::format_real(seconds.solve, 3), " s"));
    if (!flags.output.empty()) {
      io::write_matrix_market(exec, flags.output, std::as_const(found.x).view());
      console.note_end("", {flags.output});
    }
    return amg::Solution{{}, std::move(found.columns)};  // The reports need no x.
  };
  const FileColumns& b = inputs.b;
  const amg::Solution solution =
      b.is_complex() ? solve_and_write(b.complex.view()) : solve_and_write(b.real.view());
  seconds.write = lap();
  if (hierarchy.approach() != amg::Approach::direct && !options.method &&
      std::ranges::count(solution.columns, amg::Method::direct, &amg::Convergence::method) > 0) {
    console.note("the iteration was failing, so sparse LU factors on the host took over");
  }

  if (flags.json) std::cout << solve_report(hierarchy, solution, options, seconds) << '\n';
  if (!solution.converged()) throw Error(why_unconverged(solution));
  console.note(how_converged(solution));
}

void declare_files(Options& options, SolveFlags& flags) {
  options.group("Input and output");
  options.add("rhs", &flags.rhs, "B.mtx", "Right-hand sides, as columns (default: all ones)");
  options.add("guess", &flags.guess, "X.mtx", "A first guess for each (default: zero)");
  options.add("near-null", &flags.near_null, "B.mtx",
              "Vectors that the matrix nearly annihilates, as columns");
  options
      .add("coordinates", &flags.coordinates, "C.mtx",
           "A row for each node; their rigid-body modes are the near-null vectors")
      .excludes("near-null");
  options
      .add("block-size", &flags.block_size, "N",
           "The rows of a node (default: 1, or the columns of --coordinates)")
      .within(1, amg::max_block_size);
  options
      .add("nodes", &flags.nodes, "N.mtx",
           "The node of each row, and perhaps a column with its component; both from 1")
      .excludes("block-size");
  options.add("output", &flags.output, "X.mtx",
              "The solution, also if it did not converge; also .gz or .zst; - for stdout");
  options.add("overwrite", &flags.overwrite, "",
              "Replace a file that is not a solution by amorpha");
  options.add("json", &flags.json, "", "Print the status, levels, history and times to stdout");
}

void declare_iteration(Options& options, amg::SolveOptions& iteration) {
  using enum amg::Method;
  const auto is_tolerance = [](double value) { return value >= 0.0 && std::isfinite(value); };
  options.group("The iteration");
  options
      .add("rtol", &iteration.rtol, "T",
           "Stop once |b - A x| <= T |b|, and 10 T with balanced rows")
      .must("be finite and 0 or more", is_tolerance);
  options.add("atol", &iteration.atol, "T", "Or once |b - A x| <= T")
      .must("be finite and 0 or more", is_tolerance);
  options.add("max-iterations", &iteration.max_iterations, "N", "For each right-hand side")
      .within(0, std::numeric_limits<int>::max());
  options.choice("method", iteration.method, {{"cg", cg}, {"gmres", gmres}, {"direct", direct}},
                 "Default: cg if the matrix allows it, and direct if iterating fails");
  options.add("restart", &iteration.restart, "N", "Iterations before GMRES starts again")
      .within(1, amg::max_restart);
}

void declare_hierarchy(Options& options, amg::HierarchyOptions& setup) {
  using enum amg::Coarsening;
  using enum amg::Smoother;
  using enum sparse::Precision;
  options.group("The hierarchy");
  options.choice("coarsening", setup.coarsening,
                 {{"aggregation", aggregation}, {"classical", classical}, {"ideal", ideal}},
                 "Default: chosen from the matrix and a few trial iterations");
  options.choice(
      "smoother", setup.smoother,
      {{"chebyshev", chebyshev}, {"l1-jacobi", l1_jacobi}, {"block-jacobi", block_jacobi}},
      "Default: chebyshev for a symmetric matrix");
  options.add("sweeps", &setup.sweeps, "N", "Before and after each coarse correction")
      .within(1, amg::max_sweeps);
  options.choice("cycle", setup.cycle, {{"v", amg::Cycle::v}, {"w", amg::Cycle::w}},
                 "The order in which levels are visited");
  options.choice("precision", setup.precision, {{"float32", float32}, {"float64", float64}},
                 "Of the cycle (default: float32 where that is safe)");
  options.add("threshold", &setup.threshold, "THETA", "Of a strong connection, from 0 to 1")
      .within(0, 1);
  options.add("coarsest-rows", &setup.coarsest_rows, "N", "A level this small is inverted")
      .within(1, amg::max_coarsest_rows);
}

}  // namespace

void add_solve(CLI::App& app, Ranks& ranks) {
  const auto flags = std::make_shared<SolveFlags>();
  CLI::App* command = app.add_subcommand("solve", "Solve a sparse linear system by multigrid");
  command->add_option("MATRIX", flags->matrix, "A Matrix Market file, as all the others are")
      ->required()
      ->type_name("");
  Options options;
  declare_files(options, *flags);
  declare_iteration(options, flags->iteration);
  declare_hierarchy(options, flags->setup);
  flags->compute.declare(options);
  add_flags(*command, options, {{"guess", "--guess,--x0"}});
  command->footer("Example: amorpha solve A.mtx --rhs b.mtx -o x.mtx");
  command->callback([flags, &ranks] { run_solve(*flags, ranks); });
}

}  // namespace amorpha::app
