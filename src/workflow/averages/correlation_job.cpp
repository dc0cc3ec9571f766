#include <algorithm>
#include <cmath>

#include "io/text.hpp"
#include "workflow/averages/frame_average.hpp"
#include "workflow/frames/checks.hpp"

namespace amorpha::workflow {
namespace {

/// The field, then those that the frame has of the columns that leave particles out.
std::vector<std::string> columns_to_read(const io::FrameHeader& header, const std::string& field) {
  check_has_column(header, field);
  std::vector<std::string> names{field};
  const auto has = [&](const char* name) {
    return field != name && std::ranges::count(header.column_names, name) > 0;
  };
  if (has("valid")) names.emplace_back("valid");
  // Only amorpha moduli is known to write zeros for rattlers.
  if (has("rattler") && (has("nonaffine_xy_x") || field == "nonaffine_xy_x")) {
    names.emplace_back("rattler");
  }
  return names;
}

/// The particles that are valid and no rattlers; empty if the frame has neither column.
Array<bool, 1> counted_particles(const Executor& exec, const io::Snapshot& snapshot) {
  Array<bool, 1> counted;
  for (const io::Column& column : std::span(snapshot.columns).subspan(1)) {
    Array<bool, 1> flags = numbers_of<bool>(exec, snapshot, column);
    const bool wanted = column.name != "rattler";
    for (Index row = 0; row < flags.size(); ++row) {
      flags(row) = flags(row) == wanted && (counted.empty() || counted(row));
    }
    counted = std::move(flags);
  }
  return counted;
}

/// A frame with its field, on the executor's device.
struct PlacedField {
  Array<double, 1> host_values;
  Array<bool, 1> host_selected;
  OnDevice<double, 2> positions;
  OnDevice<double, 1> values;
  OnDevice<bool, 1> selected;
  particles::Frame frame;

  PlacedField(const Executor& exec, const io::Snapshot& snapshot)
      : host_values(numbers_of<double>(exec, snapshot, snapshot.columns.at(0))),
        host_selected(counted_particles(exec, snapshot)),
        positions(exec, snapshot.positions.view()),
        values(exec, host_values.view()),
        selected(exec, host_selected.view()),
        frame{.positions = positions.view, .cell = snapshot.header.cell} {}

  [[nodiscard]] bool counts(Index row) const { return host_selected.empty() || host_selected(row); }
};

Array<double, 1> divided(const double* values, Index count, double divisor) {
  Array<double, 1> result(Executor::cpu(1), {count});
  for (Index k = 0; k < count; ++k) result(k) = values[k] / divisor;
  return result;
}

void write_curves(FrameAverage& frames, const glass::Correlation& found) {
  const Index rows = found.r.size();
  const Array<double, 1> normalized = divided(found.radial.data(), rows, found.radial(0));
  frames.write(
      0, {.rows = rows,
          .columns = {{"r", found.r.view()},
                      {"correlation", found.radial.view()},
                      {"normalized", normalized.view()},
                      {"cos4", found.cos4.view()},
                      {"correlation_length", View<const double, 1>(&found.length, {rows}, {0})}}});
}

void write_map(FrameAverage& frames, const glass::Correlation& found, glass::Plane plane) {
  const Index side = found.axis.size();
  const Index rows = side * side;
  Array<double, 2> places(Executor::cpu(1), {2, rows});
  for (Index k = 0; k < rows; ++k) {
    places(0, k) = found.axis(k / side);
    places(1, k) = found.axis(k % side);
  }
  const Array<double, 1> normalized = divided(found.map.data(), rows, found.radial(0));
  frames.write(1, {.rows = rows,
                   .columns = {{plane_name(plane).substr(0, 1), column_of(places, rows, 0)},
                               {plane_name(plane).substr(1), column_of(places, rows, rows)},
                               {"correlation", column_of(found.map, rows, 0)},
                               {"normalized", normalized.view()}}});
}

/// The library would name a row, which says little once types are left out.
void check_values(const PlacedField& placed, const io::Snapshot& frame, const std::string& field) {
  for (Index row = 0; row < frame.size(); ++row) {
    const double value = placed.host_values(row);
    if (std::abs(value) < 1e100 || !placed.counts(row)) continue;
    throw InvalidArgument(concat("in this frame, the column ", io::excerpt(field), " is ",
                                 io::format_real(value, 4), " for the particle with id ",
                                 frame.ids(row), ", but must be a number within 1e100; to leave ",
                                 "the particle out, give it 0 in a column 'valid'"));
  }
}

FrameAverage::Share measure_field(const Executor& exec, const glass::CorrelationAverage& average,
                                  const io::Snapshot& frame, const std::string& field) {
  const PlacedField placed(exec, frame);
  check_values(placed, frame, field);
  std::vector<double> sums =
      average.measure(exec, placed.frame, placed.values.view, placed.selected.view);
  if (!sums.empty()) return {.sums = std::move(sums)};
  for (Index row = 0; row < frame.size(); ++row) {
    if (placed.counts(row)) return {.left_out = field + " does not vary"};
  }
  return {.left_out = frame.size() > 0 ? "no particle is valid" : "there is no particle"};
}

void report_length(const Reporter& reporter, const glass::Correlation& found) {
  if (std::isnan(found.length)) {
    reporter.warn(
        "the correlation is not seen to fall to 1/e of its start up to --rmax, so it has "
        "no length");
  } else {
    reporter.note(concat("the correlation length is ", io::format_real(found.length, 4)));
  }
  if (!found.warning.empty()) reporter.warn(found.warning);
}

}  // namespace

AverageJobResult run_correlation(const Executor& exec, const CorrelationJob& job,
                                 const Reporter& reporter, const Ranks& ranks) {
  FrameAverage frames(exec, job.input, {job.output, job.map}, job.digits, job.overwrite, reporter,
                      ranks);
  const io::Snapshot& first = frames.parse_first(columns_to_read(frames.first_header(), job.field));
  glass::CorrelationOptions options = job.options;
  options.map = !job.map.empty();
  glass::CorrelationAverage average = at_place<UsageError>(first.header, [&] {
    const PlacedField placed(exec, first);
    return glass::CorrelationAverage(exec, placed.frame, placed.selected.view, options);
  });
  options = average.options();
  frames.reporter().note(concat("correlating ", job.field,
                                " up to r = ", io::format_real(options.rmax, 4),
                                " with a smoothing of ", io::format_real(options.smoothing, 4)));

  const auto measure = [&](const Executor& lane, const io::Snapshot& frame) {
    return measure_field(lane, average, frame, job.field);
  };
  const auto finish = [&] {
    const glass::Correlation found = average.result(exec);
    write_curves(frames, found);
    write_map(frames, found, options.plane);
    report_length(frames.reporter(), found);
  };
  return frames.run(
      concat("correlation ", job.field, " ", io::format_real(options.rmax, 0), " ",
             io::format_real(options.smoothing, 0), " ", options.bins, " ",
             options.map ? options.pixels : 0, " ", plane_name(options.plane), " ",
             options.tolerance),
      measure, [&](std::span<const double> share) { average.add(share); }, finish);
}

}  // namespace amorpha::workflow
