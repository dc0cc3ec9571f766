#include "workflow/analyses/strain/clustering.hpp"

#include <amorpha/core/spelling.hpp>
#include <amorpha/particles/events.hpp>
#include <cmath>
#include <numeric>

#include "io/frame_arrays.hpp"
#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

constexpr std::array pressure_names{"press", "pxx", "pyy", "pzz", "pxy", "pxz", "pyz"};

void add_clusters(const Executor& exec, particles::Clusters&& clusters, Results& results) {
  constexpr Index most_listed = 1000;
  const Array<std::int32_t, 1> sizes = to_host(exec, std::move(clusters.sizes));
  std::vector<std::string> listed;
  for (Index k = 0; k < std::min(sizes.size(), most_listed); ++k)
    listed.push_back(std::to_string(sizes(k)));
  results.fields["cluster"] = std::move(clusters.labels);
  results.scalars.insert(results.scalars.end(),
                         {{"clusters", sizes.size()},
                          {"clustered_particles",
                           std::accumulate(sizes.data(), sizes.data() + sizes.size(), Index{0})},
                          {"largest_cluster", Index{sizes.empty() ? 0 : sizes(0)}},
                          {"cluster_sizes", io::joined(listed, " ")}});
}

/// A column for each axis.
void add_vectors(Table& table, const std::string& prefix, const Array<double, 2>& vectors) {
  for (Index a = 0; a < vectors.extent(1); ++a) {
    std::vector<double> parts(static_cast<std::size_t>(vectors.extent(0)));
    for (Index row = 0; row < vectors.extent(0); ++row) parts[row] = vectors(row, a);
    table.columns.push_back({prefix + "xyz"[a], std::move(parts)});
  }
}

Table table_of(const Executor& exec, const particles::Events& events) {
  const Array<std::int32_t, 1> sizes = to_host(exec, events.clusters.sizes.view());
  const Array<bool, 2> percolates = to_host(exec, events.percolates.view());
  std::vector<Index> labels(static_cast<std::size_t>(sizes.size()));
  std::iota(labels.begin(), labels.end(), 1);
  std::vector<Index> spanned(labels.size());
  for (Index k = 0; k < sizes.size(); ++k)
    spanned[k] = std::count(&percolates(k, 0), &percolates(k, 0) + percolates.extent(1), true);

  Table table{"events", Shape::rows};
  const auto add = [&](const char* name, const Array<double, 1>& values) {
    table.add(name, to_host(exec, values.view()).view());
  };
  table.columns.push_back({"event", std::move(labels)});
  table.columns.push_back({"size", std::vector<Index>(sizes.data(), sizes.data() + sizes.size())});
  add_vectors(table, "", to_host(exec, events.centers.view()));
  add("gyration_radius", events.gyration_radii);
  add("sum_d2min", events.sum_d2min);
  add("max_d2min", events.max_d2min);
  add("deviatoric_strain", events.deviatoric_strain);
  add_vectors(table, "axis_", to_host(exec, events.axes.view()));
  table.columns.push_back({"percolates", std::move(spanned)});
  return table;
}

/// The stress is minus the pressure, so a loaded stress falls as the pressure follows the strain.
void add_stress_changes(const Frames& frames, const LeadingStrain& load, Index rows, Table& table) {
  const auto change_of = [&](const std::string& name) {
    return frames.logged.contains(name)
               ? frames.logged.at(name) - frames.logged_at_reference.at(name)
               : std::nan("");
  };
  const auto add = [&](std::string name, double value) {
    table.columns.push_back({std::move(name), std::vector(static_cast<std::size_t>(rows), value)});
  };
  for (const std::string name : pressure_names) {
    if (frames.logged.contains(name)) add("change_" + name, change_of(name));
  }
  const std::string loaded = load.is_isotropic && frames.logged.contains("press")
                                 ? "press"
                                 : std::string{'p', "xyz"[std::min(load.row, load.column)],
                                               "xyz"[std::max(load.row, load.column)]};
  const double sign = load.value == 0.0 ? std::nan("") : std::copysign(1.0, load.value);
  add("stress_drop", sign * change_of(loaded) + 0.0);  // No negative zero.
}

}  // namespace

void Clustering::declare(Declaration& declared) {
  Options& options = declared.options;
  options
      .add("clusters", &threshold_, "THRESHOLD",
           "Label connected particles whose D2min exceeds this")
      .must("be a number", [](double value) { return !std::isnan(value); });
  const auto read = [this](const std::string& text) {
    takes_low_values_ = text.ends_with(":below");
    column_ =
        takes_low_values_ || text.ends_with(":above") ? text.substr(0, text.rfind(':')) : text;
  };
  const auto record = [this] { return column_ + (takes_low_values_ ? ":below" : ""); };
  options
      .add("cluster-field", read, record, "COLUMN[:below]",
           "Cluster by another column than d2min; or those below the threshold")
      .needs("clusters");
  declared.output_rows("events", "events", "One row for each cluster",
                       {"frame", "step", "event", "size", "gyration_radius"});
  options.find("events")->needs("clusters");
}

void Clustering::validate() const {
  require(column_ != "cluster", spelled("cluster-field"),
          " cannot be the clusters' own labels; give an input column of that name another with ",
          spelled("rename"));
  require(column_ != "d2min" || threshold_.value_or(0.0) >= 0.0, spelled("clusters"), " is ",
          threshold_.value_or(0.0), ", but must not be negative for D2min");
}

void Clustering::start(const Setup& setup) {
  has_events_ = setup.wanted.contains("events");
  const std::map<std::string, double>& logged = setup.first.logged;
  const auto is_logged = [&](const char* name) { return logged.contains(name); };
  if (has_events_ && !logged.empty() && std::ranges::none_of(pressure_names, is_logged)) {
    setup.reporter.warn(
        "the log has no column press, pxx, pyy, pzz, pxy, pxz or pyz, so stress_drop is NaN");
  }
}

void Clustering::add(const Executor& exec, const Frames& frames, const particles::Frame& current,
                     const particles::NeighborOptions& neighbors, const ColumnView& column,
                     const LeadingStrain& load, Results& results) const {
  const auto& valid = std::get<Array<bool, 1>>(results.fields.at("valid"));
  const Array<bool, 1> counted = io::both_flags(exec, valid.view(), column.counted);
  const Array<double, 1> opposite =
      takes_low_values_ ? negated(exec, column.values) : Array<double, 1>{};
  const View<const double, 1> values = takes_low_values_ ? opposite.view() : column.values;
  const double threshold = takes_low_values_ ? -*threshold_ : *threshold_;
  if (!has_events_) {
    add_clusters(
        exec, particles::find_clusters(exec, current, values, counted.view(), threshold, neighbors),
        results);
    return;
  }
  particles::Events events = particles::find_events(
      exec, current, std::get<Array<double, 1>>(results.fields.at("d2min")).view(),
      std::get<Array<double, 3>>(results.fields.at("F")).view(), values, counted.view(), threshold,
      neighbors);
  Table& table = results.tables.emplace_back(table_of(exec, events));
  if (!frames.logged.empty()) add_stress_changes(frames, load, events.clusters.sizes.size(), table);
  add_clusters(exec, std::move(events.clusters), results);
}

}  // namespace amorpha::workflow
