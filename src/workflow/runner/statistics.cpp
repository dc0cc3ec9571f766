#include "workflow/runner/statistics.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>

#include "io/frame_arrays.hpp"
#include "workflow/runner/tables.hpp"

namespace amorpha::workflow {
namespace {

Table with_coordinates(std::string name, Shape shape, const FieldStatistics& of, Index rows) {
  const io::FrameHeader& header = of.frames.current.header;
  Table table{std::move(name), shape};
  add_scalars(table, {{"frame", header.index}, {"step", header.step.value_or(header.index)}}, rows);
  add_scalars(table, of.results.coordinates, rows);
  return table;
}

/// Calls `reduce(field, values, counted)` for each field that has statistics.
template <class Reduce>
void for_each_reduced(const FieldStatistics& of, Reduce reduce) {
  Upload upload(of.exec);
  std::optional<View<const bool, 1>> counted;
  for (const Field& field : of.fields) {
    if (field.statistics == Statistics::none) continue;
    if (!counted) counted = upload.counted_particles(of.frames, of.results);
    const auto& values = std::get<Array<double, 1>>(of.results.fields.at(field.name));
    reduce(field, upload(values.view()), *counted);
  }
}

}  // namespace

Table FieldStatistics::summary() const {
  std::vector<Scalar> scalars;
  std::optional<Index> valid;
  bool has_ratio = false;
  for_each_reduced(*this, [&](const Field& field, auto values, auto counted) {
    const particles::FieldSummary found = particles::summarize(exec, values, counted);
    valid = found.count;
    scalars.push_back({"mean_" + field.name, found.mean});
    if (field.statistics != Statistics::spread) return;
    scalars.push_back({"max_" + field.name, found.maximum});
    const std::string suffix = std::exchange(has_ratio, true) ? "_" + field.name : "";
    scalars.push_back({"participation_ratio" + suffix, found.participation_ratio});
  });
  if (valid) {
    const Index reported =
        frames.reported.empty() ? frames.current.size() : io::count_flags(exec, frames.reported);
    scalars.insert(scalars.end(), {{"particles", reported}, {"invalid", reported - *valid}});
  }
  Table table = with_coordinates("summary", Shape::series, *this, 1);
  add_scalars(table, scalars);
  add_scalars(table, results.scalars);
  return table;
}

Table FieldStatistics::profile(const particles::ProfileOptions& options) const {
  Table table = with_coordinates("profile", Shape::profile, *this, options.bins);
  bool has_slabs = false;
  for_each_reduced(*this, [&](const Field& field, auto values, auto counted) {
    particles::Profile found = particles::profile(exec, frames.on_device, values, counted, options);
    if (!std::exchange(has_slabs, true)) {
      table.add({"xyz"[options.axis]}, to_host(exec, std::move(found.positions)).view());
      table.add("particles", to_host(exec, std::move(found.counts)).view());
    }
    table.add("mean_" + field.name, to_host(exec, std::move(found.means)).view());
  });
  return table;
}

void check_profile_axis(const io::Snapshot& frame, int axis) {
  if (axis >= frame.dimension()) {
    throw UsageError(concat("the run is 2D, so ", spelled("profile"), " must be x or y"));
  }
  if (frame.header.cell.vectors[axis] != particles::CellVector{}) return;
  throw UsageError(concat(frame.header.place, ": ", spelled("profile"),
                          " needs a cell to cut into slabs; give one with ", spelled("box"),
                          ", and keep its axes open with ", spelled("periodic", "none", "False")));
}

}  // namespace amorpha::workflow
