#include "solve_report.hpp"

#include <algorithm>
#include <amorpha/io/table_writer.hpp>
#include <nlohmann/json.hpp>

#include "console.hpp"

namespace amorpha::app {
namespace {

/// The first column that did not converge, or else the one that took longest.
std::size_t telling_column(const amg::Solution& solution) {
  const auto& columns = solution.columns;
  const auto missed = std::ranges::find_if(
      columns, [](const amg::Convergence& column) { return !column.converged(); });
  const auto longest = std::ranges::max_element(columns, {}, &amg::Convergence::iterations);
  return static_cast<std::size_t>((missed != columns.end() ? missed : longest) - columns.begin());
}

std::string progress_of(Index iterations, amg::Method method, double residual) {
  return concat(
      "relative residual ", io::format_real(residual, 3), " after ",
      counted(iterations, "iteration"),
      method == amg::Method::direct ? ", by the direct solver" : concat(" of ", name_of(method)));
}

}  // namespace

std::string solve_report(const amg::Hierarchy& hierarchy, const amg::Solution& solution,
                         const amg::SolveOptions& options, const SolveTimes& seconds) {
  using Json = nlohmann::ordered_json;
  Json levels = Json::array();
  for (const amg::Level& level : hierarchy.levels()) {
    levels.push_back(
        {{"rows", level.rows}, {"stored", level.stored}, {"block_size", level.block_size}});
  }
  Json columns = Json::array();
  double balanced_residual = 0.0;
  double estimated_error = 0.0;
  for (const amg::Convergence& column : solution.columns) {
    columns.push_back({{"status", name_of(column.status)},
                       {"method", name_of(column.method)},
                       {"iterations", column.iterations},
                       {"residual", column.residual},
                       {"balanced_residual", column.balanced_residual},
                       {"estimated_error", column.estimated_error},
                       {"history", column.history}});
    balanced_residual = std::max(balanced_residual, column.balanced_residual);
    estimated_error = std::max(estimated_error, column.estimated_error);
  }
  const amg::Convergence& told = solution.columns[telling_column(solution)];
  const Json report = {
      {"converged", solution.converged()},
      {"status", name_of(told.status)},
      {"iterations", solution.iterations()},
      {"residual", solution.residual()},
      {"balanced_residual", balanced_residual},
      {"estimated_error", estimated_error},
      {"method", name_of(told.method)},
      {"approach", name_of(hierarchy.approach())},
      {"rtol", options.rtol},
      {"atol", options.atol},
      {"device", hierarchy.matrix().device().name()},
      {"coarsening", name_of(hierarchy.coarsening())},
      {"smoother", name_of(hierarchy.smoother())},
      {"precision", hierarchy.precision() == sparse::Precision::float32 ? "float32" : "float64"},
      {"levels", levels},
      {"operator_complexity", hierarchy.operator_complexity()},
      {"grid_complexity", hierarchy.grid_complexity()},
      {"seconds",
       {{"read", seconds.read},
        {"setup", seconds.setup},
        {"solve", seconds.solve},
        {"write", seconds.write}}},
      {"history", told.history},
      {"columns", columns}};
  return report.dump(2);
}

std::string how_converged(const amg::Solution& solution) {
  const amg::Method method = solution.columns[telling_column(solution)].method;
  const bool is_at_floor = std::ranges::count(solution.columns, amg::Status::rounding_floor,
                                              &amg::Convergence::status) > 0;
  return concat(is_at_floor ? "solved as well as float64 allows: " : "converged: ",
                progress_of(solution.iterations(), method, solution.residual()));
}

std::string why_unconverged(const amg::Solution& solution) {
  const std::size_t number = telling_column(solution);
  const amg::Convergence& column = solution.columns[number];
  const char* advice =
      "It reached --max-iterations: raise that, or for a system such as elasticity give "
      "--block-size with --near-null, or --coordinates";
  if (column.status == amg::Status::stagnated) {
    advice =
        "It stagnated: the system has no solution, or rounding keeps it from --rtol. For a "
        "singular matrix, the right-hand side must be orthogonal to the null space of its "
        "transpose. For GMRES, a larger --restart may help. If that error will do, raise --rtol";
  } else if (column.status == amg::Status::indefinite) {
    advice = "CG found the matrix indefinite: try --method gmres";
  }
  const std::string hidden = column.balanced_residual > column.residual
                                 ? concat(", but ", io::format_real(column.balanced_residual, 3),
                                          " with each row divided by its size")
                                 : "";
  const bool is_alone = solution.columns.size() == 1;
  return concat(
      is_alone ? "the solve" : concat("column ", number + 1, " of ", solution.columns.size()),
      " did not converge: ", progress_of(column.iterations, column.method, column.residual), hidden,
      "; the relative error of x is about ", io::format_real(column.estimated_error, 1), ". ",
      advice);
}

}  // namespace amorpha::app
