#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <amorpha/glass/correlation.hpp>
#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/analysis.hpp>
#include <cmath>

#include "io/text.hpp"
#include "workflow/analyses/planes.hpp"
#include "workflow/result_columns.hpp"

namespace amorpha::workflow {
namespace {

/// The particles that are valid and no rattlers, on the host; empty for all.
Array<bool, 1> valid_particles(const Executor& exec, const Frames& frames) {
  Array<bool, 1> valid;
  for (const io::Column* column : std::span(frames.columns).subspan(1)) {
    Array<bool, 1> flags = io::numbers_of<bool>(exec, *column);
    const bool wanted = column->name != "rattler";
    for (Index row = 0; row < flags.size(); ++row) {
      flags(row) = flags(row) == wanted && (valid.empty() || valid(row));
    }
    valid = std::move(flags);
  }
  return valid;
}

/// The same on the device. A single column of flags is used where it lies.
View<const bool, 1> placed_selection(const Executor& exec, const Frames& frames, Upload& upload) {
  const io::Column& last = *frames.columns.back();
  const auto* flags = std::get_if<Array<bool, 1>>(&last.values);
  if (frames.columns.size() == 2 && last.name == "valid" && flags != nullptr)
    return upload(flags->view());
  return upload(valid_particles(exec, frames));
}

std::vector<double> over(const double* values, Index count, double divisor) {
  std::vector<double> result(values, values + count);
  for (double& value : result) value /= divisor;
  return result;
}

Table correlation_curves(const glass::Correlation& found) {
  const Index rows = found.r.size();
  Table table{"correlation", Shape::curve};
  table.add("r", found.r.view());
  table.add("correlation", found.radial.view());
  table.columns.push_back({"normalized", over(found.radial.data(), rows, found.radial(0))});
  table.add("cos4", found.cos4.view());
  table.add("correlation_length", View<const double, 1>(&found.length, {rows}, {0}));
  return table;
}

Table correlation_map(const glass::Correlation& found, glass::Plane plane) {
  const Index side = found.axis.size();
  const Index rows = side * side;
  Table table{"correlation_map", Shape::map};
  for (const Index a : {0, 1}) {
    std::vector<double> places;
    places.reserve(static_cast<std::size_t>(rows));
    for (Index i = 0; i < side; ++i) {
      for (Index j = 0; j < side; ++j) places.push_back(found.axis(a == 0 ? i : j));
    }
    table.columns.push_back({axis_name(plane, a), std::move(places)});
  }
  table.add("correlation", View<const double, 1>(found.map.data(), {rows}));
  table.columns.push_back({"normalized", over(found.map.data(), rows, found.radial(0))});
  return table;
}

class CorrelateAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "correlate";
    declared.purpose = "Average the spatial correlation of a column over frames";
    declared.example = "strain.dump --field Fxy --map map.csv -o radial.csv";
    declared.takes_gpu_frames = true;
    Options& options = declared.options;
    options.group("The correlation");
    options.add("field", &field_, "COLUMN", "Such as d2min or Fxy from amorpha strain").required();
    options.add("rmax", &options_.rmax, "R", "The longest distance (default: half the least width)")
        .positive();
    options
        .add("smoothing", &options_.smoothing, "SIGMA",
             "The Gaussian that pairs are blurred by (default: half a particle spacing)")
        .positive();
    options.add("bins", &options_.bins, "N", "Steps from 0 to R (default: half the smoothing each)")
        .within(1, glass::max_bins);
    declare_plane(options, options_.plane, "Of the map and the cos 4 theta part");
    options.add("tolerance", &options_.tolerance, "T", "Of the pair sums");
    declared.output_table("output", "correlation", "The radial average and cos 4 theta part",
                          {"correlation", "normalized"});
    declared.output_table("map", "correlation_map", "The correlation in the plane",
                          {"correlation", "normalized"});
    options.add("pixels", &options_.pixels, "N", "The map's steps from 0 to R (default: up to 100)")
        .within(1, glass::max_pixels)
        .needs("map")
        .recorded_as([this] { return options_.map ? concat(options_.pixels, " for a map") : ""; });
  }

  /// The field, then those that the frame has of the columns that leave particles out.
  [[nodiscard]] Needs needs(const io::FrameHeader& first) const override {
    const auto has = [&](const char* name) {
      return std::ranges::count(first.column_names, name) > 0;
    };
    Needs needs{.columns = {field_}};
    const std::string flag = flag_among(first.column_names, field_);
    if (!flag.empty() || (field_ != "valid" && has("valid")))
      needs.columns.push_back(flag.empty() ? "valid" : flag);
    // Only amorpha moduli is known to write zeros for rattlers.
    if (field_ != "rattler" && has("rattler") && has("nonaffine_xy_x"))
      needs.columns.emplace_back("rattler");
    return needs;
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    return 14e-6 * static_cast<double>(first.count);
  }

  void start(const Executor& exec, const Setup& setup) override {
    const io::Snapshot& first = setup.first.current;
    Upload upload(exec);
    // A column of text is refused here, where that counts as bad usage.
    if (const io::Column& field = *setup.first.columns.front();
        std::holds_alternative<io::Labels>(field.values)) {
      static_cast<void>(io::numbers_of<double>(exec, field));
    }
    options_.map = setup.wanted.contains("correlation_map");
    const particles::Frame frame{.positions = upload(first.positions.view()),
                                 .cell = first.header.cell};
    const glass::CorrelationOptions& chosen =
        average_.emplace(exec, frame, placed_selection(exec, setup.first, upload), options_)
            .options();
    setup.reporter.note(concat("correlating ", field_,
                               " up to r = ", io::format_real(chosen.rmax, 4),
                               " with a smoothing of ", io::format_real(chosen.smoothing, 4)));
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    Upload upload(exec);
    const particles::Frame frame{.positions = frames.on_device.positions,
                                 .cell = frames.on_device.cell};
    Results results;
    try {
      results.sums = average_->measure(exec, frame, placed_values(exec, frames, upload),
                                       placed_selection(exec, frames, upload));
    } catch (const InvalidArgument&) {
      refuse_bad_value(exec, frames);
      throw;
    }
    if (!results.sums.empty()) return results;
    const Array<bool, 1> valid = valid_particles(exec, frames);
    if (frames.current.size() == 0) return {.left_out = "there is no particle"};
    if (!valid.empty() && std::count(valid.data(), valid.data() + valid.size(), true) == 0)
      return {.left_out = "no particle is valid"};
    return {.left_out = field_ + " does not vary"};
  }

  [[nodiscard]] std::vector<Table> finish(const Executor& exec, const Totals& totals,
                                          const Reporter& reporter) override {
    average_->add(totals.sums);
    const glass::Correlation found = average_->result(exec);
    if (!std::isnan(found.length)) {
      reporter.note(concat("the correlation length is ", io::format_real(found.length, 4)));
    } else if (!spells_keywords) {  // A caller sees the NaN, which a table's column would hide.
      reporter.warn(
          "the correlation is not seen to fall to 1/e of its start up to --rmax, so it has no "
          "length");
    }
    if (!found.warning.empty()) reporter.warn(found.warning);
    std::vector<Table> tables{correlation_curves(found)};
    tables[0].chosen["smoothing"] = average_->options().smoothing;
    if (options_.map) tables.push_back(correlation_map(found, options_.plane));
    return tables;
  }

 private:
  static View<const double, 1> placed_values(const Executor& exec, const Frames& frames,
                                             Upload& upload) {
    const io::Column& column = *frames.columns.front();
    const auto* reals = std::get_if<Array<double, 1>>(&column.values);
    return reals != nullptr ? upload(reals->view()) : upload(io::numbers_of<double>(exec, column));
  }

  /// The library names a row, which says little once types are left out.
  void refuse_bad_value(const Executor& exec, const Frames& frames) const {
    const Array<double, 1> values = io::numbers_of<double>(exec, *frames.columns.front());
    const Array<bool, 1> valid = valid_particles(exec, frames);
    const Array<std::int64_t, 1> ids = to_host(exec, frames.current.ids.view());
    for (Index row = 0; row < ids.size(); ++row) {
      if (std::abs(values(row)) < 1e100 || (!valid.empty() && !valid(row))) continue;
      throw InvalidArgument(
          concat("in this frame, the column ", io::excerpt(field_), " is ", values(row),
                 " for the particle with id ", ids(row),
                 ", but must be a number within 1e100; to leave the particle out, give it 0 in a "
                 "column 'valid'"));
    }
  }

  std::string field_;
  glass::CorrelationOptions options_{.map = false};
  std::optional<glass::CorrelationAverage> average_;
};

}  // namespace

std::unique_ptr<Analysis> correlate_analysis() { return std::make_unique<CorrelateAnalysis>(); }

}  // namespace amorpha::workflow
