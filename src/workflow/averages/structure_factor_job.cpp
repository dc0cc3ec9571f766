#include <algorithm>

#include "io/text.hpp"
#include "workflow/averages/frame_average.hpp"
#include "workflow/frames/checks.hpp"

namespace amorpha::workflow {
namespace {

std::vector<std::string> partial_types(const io::Snapshot& first) {
  std::vector<std::string> names;
  for (const io::TypeCount& type : first.count_types()) names.push_back(type.name);
  if (names.empty()) {
    throw UsageError(concat(first.header.place, ": --partial needs types, but the file has none"));
  }
  // Labels are coded as they turn up, which depends on the order of the rows.
  if (!first.types.names.empty()) std::ranges::sort(names);
  return names;
}

/// Each particle's place among the names.
Array<std::int32_t, 1> partial_codes(const Executor& exec, const io::Snapshot& frame,
                                     const std::vector<std::string>& names) {
  if (names.empty()) return {};
  const auto place_of = [&](const io::TypeCount& type) {
    const auto found = std::ranges::find(names, type.name);
    require(found != names.end(), "the type ", io::excerpt(type.name),
            " is not in the first frame, so it has no column; leave it out with --types");
    return found - names.begin();
  };
  return type_values<std::int32_t>(exec, frame, frame.count_types(), place_of);
}

io::Table structure_table(const glass::StructureFactor& found, std::optional<glass::Plane> plane,
                          const std::vector<std::string>& types) {
  const Index rows = found.total.size();
  io::Table table{.rows = rows};
  for (Index a = 0; a < found.q.extent(1); ++a) {
    const std::string axis = plane ? plane_name(*plane).substr(a, 1) : "";
    table.columns.push_back({"q" + axis, column_of(found.q, rows, a, found.q.extent(1))});
  }
  table.columns.push_back({"S", found.total.view()});
  table.columns.push_back({"modes", found.modes.view()});
  for (Index a = 0; a < std::ssize(types); ++a) {
    for (Index b = a; b < std::ssize(types); ++b) {
      table.columns.push_back({concat("S_", types[a], "_", types[b]),
                               column_of(found.partial, rows, (a * std::ssize(types) + b) * rows)});
    }
  }
  return table;
}

}  // namespace

AverageJobResult run_structure_factor(const Executor& exec, const StructureFactorJob& job,
                                      const Reporter& reporter, const Ranks& ranks) {
  FrameAverage frames(exec, job.input, {job.output}, job.digits, job.overwrite, reporter, ranks);
  const io::Snapshot& first = frames.parse_first({});
  const std::vector<std::string> types =
      job.partial ? partial_types(first) : std::vector<std::string>();
  glass::StructureFactorOptions options = job.options;
  options.types = static_cast<int>(types.size());
  glass::StructureFactorAverage average = at_place<UsageError>(
      first.header, [&] { return glass::StructureFactorAverage(first.header.cell, options); });
  options = average.options();

  const auto measure = [&](const Executor& lane, const io::Snapshot& frame) {
    const Array<std::int32_t, 1> codes = partial_codes(lane, frame, types);
    const OnDevice positions(lane, frame.positions.view());
    const OnDevice placed_codes(lane, codes.view());
    return FrameAverage::Share{average.measure(
        lane,
        {.positions = positions.view, .cell = frame.header.cell, .types = placed_codes.view})};
  };
  const auto finish = [&] {
    const glass::StructureFactor found = average.result();
    if (std::count(found.modes.data(), found.modes.data() + found.modes.size(), 0) ==
        found.modes.size()) {
      frames.reporter().warn("the cell has no wavevector up to --qmax, so S has no value");
    }
    frames.write(0, structure_table(found, options.plane, types));
  };
  return frames.run(
      concat("structure factor ", io::format_real(options.qmax, 0), " ", options.bins, " ",
             options.plane ? plane_name(*options.plane) : "", " ", options.types, " ",
             options.tolerance),
      measure, [&](std::span<const double> share) { average.add(share); }, finish);
}

}  // namespace amorpha::workflow
