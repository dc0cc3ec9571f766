#include "workflow/runner/statistics.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "io/frame_arrays.hpp"
#include "io/text.hpp"
#include "particles/fields/rows.hpp"
#include "workflow/result_columns.hpp"
#include "workflow/runner/tables.hpp"

namespace amorpha::workflow {
namespace {

bool has_column(const Table& table, const std::string& name) {
  return std::ranges::count(table.columns, name, &Table::Column::name) > 0;
}

void check_profile(const particles::Cell& cell, const Reducing& reducing) {
  const particles::ProfileOptions& options = reducing.profile.value();
  if (options.cut == particles::Cut::axis && options.axis >= cell.dimension)
    throw UsageError(concat("the run is 2D, so ", spelled("profile"), " must be x or y"));
  if (options.cut == particles::Cut::shells && options.vector &&
      reducing.profile_numbers < cell.dimension) {
    throw UsageError(concat("the run is 3D, so ", spelled("profile"),
                            " needs the spheres' centre as radial:X,Y,Z"));
  }
  as_usage([&] { static_cast<void>(particles::slabs_of(cell, options)); });
}

void refuse_angle(const FieldColumn& column, const char* option) {
  if (!is_angle(column.name)) return;
  throw UsageError(concat(spelled(option), ": ", column.name,
                          " is an angle, whose two ends are the same direction, so it has only a "
                          "mean and a map"));
}

/// `means_of` some values, and for an angle the direction of the mean unit vector.
template <class MeansOf>
std::vector<double> on_circle_if_angle(FrameResults& found, const FieldColumn& column,
                                       MeansOf means_of) {
  const ColumnView view = found.view(column);
  if (!is_angle(column.name)) return means_of(view.values, view.counted);
  const auto part = [&](double shift) {
    const Array<double, 1> values = particles::sines(found.exec, view.values, shift);
    return means_of(values.view(), view.counted);
  };
  std::vector<double> means = part(0.0);
  std::ranges::transform(means, part(std::numbers::pi / 2), means.begin(),
                         [](double sine, double cosine) { return std::atan2(sine, cosine); });
  return means;
}

template <class T>
std::vector<T> picked(const std::vector<T>& values, const std::vector<std::int32_t>& places) {
  std::vector<T> chosen(places.size());
  std::ranges::transform(places, chosen.begin(), [&](std::int32_t k) { return values[k]; });
  return chosen;
}

/// Adds a column for each class, from values in which the class runs fastest.
template <class T>
void add_by_class(Table& table, const std::string& name, const std::vector<std::string>& classes,
                  const std::vector<T>& values) {
  const Index count = std::ssize(classes);
  for (Index k = 0; k < count; ++k) {
    const std::string own = concat(name, "_", classes[k]);
    require(!has_column(table, own), "two columns of the ", table.name, " would be named ",
            io::excerpt(own), "; give one of the input's another name with ", spelled("rename"));
    table.add(own, View<const T, 1>(&values[k], {std::ssize(values) / count},
                                    {count * Index{sizeof(T)}}));
  }
}

}  // namespace

Reducer::Reducer(const Executor& exec, const Plan& plan, const Catalog& catalog,
                 const io::Snapshot& first)
    : plan_(plan), catalog_(catalog) {
  const Reducing& reducing = plan.reducing;
  if (reducing.profile || !reducing.mapped.empty())
    extent_ = {exec, first.positions.view(), first.header.cell};
  if (reducing.profile) check_profile(extent_.applied(first.header.cell), reducing);
  for (const Field& field : catalog.fields()) {
    if (field.statistics != Statistics::none && field.lacks_option.empty())
      usual_.emplace_back(FieldColumn{field.name, field.name}, field.statistics);
  }
  std::set<std::string> names;
  for (const auto& [name, reduction] : reducing.reductions) {
    for (const FieldColumn& column : catalog.columns({name})) {
      if (reduction.statistic != particles::Statistic::mean) refuse_angle(column, "reduce");
      if (names.insert(reduced_name(column.name, reduction)).second)
        reduced_.push_back({column, reduction});
    }
  }
  if (!reducing.by.empty()) {
    classifier_.emplace(reducing, catalog);
    by_class_ = reduced_;
    for (const auto& [column, statistics] : usual_) {
      if (reduced_.empty()) by_class_.push_back({column, {}});
    }
  }
  for (const auto& [a, b] : reducing.correlations) {
    correlated_.push_back({catalog.column(a), catalog.column(b)});
    for (const FieldColumn& column : correlated_.back()) refuse_angle(column, "rank-correlation");
  }
  if (!reducing.mapped.empty()) mapped_ = catalog.columns(reducing.mapped);
}

std::vector<FieldColumn> Reducer::columns() const {
  std::vector<FieldColumn> all = mapped_;
  for (const auto& [column, statistics] : usual_) {
    if (plan_.wants("summary") || plan_.wants("profile")) all.push_back(column);
  }
  for (const Reduced& each : classifier_ ? by_class_ : reduced_) all.push_back(each.column);
  for (const auto& pair : correlated_) all.insert(all.end(), pair.begin(), pair.end());
  if (classifier_) std::ranges::copy(classifier_->columns(), std::back_inserter(all));
  return all;
}

std::span<const FieldColumn> Reducer::unsettled_classes() const {
  if (!classifier_ || !classifier_->shown().empty()) return {};
  if (!plan_.wants("summary") && !plan_.wants("profile")) return {};
  return classifier_->columns();
}

void Reducer::settle_classes(FrameResults& first, const Reporter& reporter) {
  const FrameClasses classes = classifier_->classify(first);
  if (classifier_->show_all(classes)) return;
  const std::string fault =
      concat("the first frame has ", classes.groups.count, " classes, but only ",
             most_shown_classes, " can have columns of their own; list some, as in ",
             spelled("by", concat(io::joined(plan_.reducing.by, ","), "=", classes.names.front())));
  if (!plan_.wants("classes"))
    throw UsageError(concat(fault, ", or get a row for each with ", spelled("classes")));
  reporter.note(fault);
}

std::vector<Table> Reducer::tables(FrameResults& found) const {
  std::optional<FrameClasses> classes;
  std::optional<particles::Groups> shown;
  if (classifier_) classes = classifier_->classify(found);
  if (classifier_ && !classifier_->shown().empty())
    shown = classifier_->shown_groups(found.exec, *classes);
  const particles::Groups* by = shown ? &*shown : nullptr;
  std::vector<Table> tables;
  if (plan_.wants("summary")) tables.push_back(summary(found, by));
  if (plan_.wants("profile")) tables.push_back(found.placed(profile(found, by)));
  if (classes && plan_.wants("classes"))
    tables.push_back(found.placed(class_table(found, *classes)));
  if (!mapped_.empty()) tables.push_back(found.placed(map(found)));
  return tables;
}

std::vector<double> Reducer::reduced(FrameResults& found, const particles::Groups& groups,
                                     const Reduced& each) {
  return on_circle_if_angle(
      found, each.column, [&](View<const double, 1> values, View<const bool, 1> counted) {
        return particles::reduce_groups(found.exec, groups, values, counted, each.reduction);
      });
}

void Reducer::add_usual_statistics(FrameResults& found, Table& summary) const {
  std::map<std::size_t, Index> valid;
  bool has_ratio = false;
  for (const auto& [column, statistics] : usual_) {
    const ColumnView view = found.view(column);
    const particles::FieldSummary of = particles::summarize(found.exec, view.values, view.counted);
    valid[catalog_.origin_of(column.field)->part] = of.count;
    add_scalars(summary, {{"mean_" + column.name, of.mean}});
    if (statistics != Statistics::spread) continue;
    const std::string suffix = std::exchange(has_ratio, true) ? "_" + column.name : "";
    add_scalars(summary, {{"max_" + column.name, of.maximum},
                          {"participation_ratio" + suffix, of.participation_ratio}});
  }
  if (!plan_.has_output(Product::profile) && valid.empty()) return;
  const Index reported = found.reported();
  add_scalars(summary, {{"particles", reported}});
  for (const auto& [part, count] : valid) {
    const bool is_first = part == valid.begin()->first;
    add_scalars(summary,
                {{is_first ? "invalid" : catalog_.prefixed(part, "invalid"), reported - count}});
  }
}

void Reducer::add_reductions(FrameResults& found, const particles::Groups* rows,
                             const particles::Groups* shown, Table& table) const {
  const Executor& exec = found.exec;
  std::optional<particles::Groups> own;
  for (const Reduced& each : reduced_) {
    const std::string name = reduced_name(each.column.name, each.reduction);
    if (has_column(table, name)) continue;
    if (rows == nullptr && !own) own = particles::one_group(exec, found.counted());
    table.columns.push_back({name, reduced(found, rows != nullptr ? *rows : *own, each)});
  }
  if (shown == nullptr) return;
  if (rows != nullptr) shown = &own.emplace(particles::intersect(exec, *rows, *shown));
  const std::vector<std::string>& classes = classifier_->shown();
  for (const Reduced& each : by_class_)
    add_by_class(table, reduced_name(each.column.name, each.reduction), classes,
                 reduced(found, *shown, each));
  add_by_class(table, "particles", classes, particles::sizes_of(exec, *shown));
}

Table Reducer::summary(FrameResults& found, const particles::Groups* shown) const {
  Table table = found.placed({"summary", Shape::series}, 1);
  add_usual_statistics(found, table);
  for (std::size_t k = 0; k < plan_.analyses.size(); ++k) {
    for (const auto& [name, value] : found.parts[k].scalars)
      add_scalars(table, {{has_column(table, name) ? catalog_.prefixed(k, name) : name, value}});
  }
  add_reductions(found, nullptr, shown, table);
  for (const auto& [a, b] : correlated_) {
    const std::string name = concat("rank_correlation_", a.name, "_", b.name);
    if (has_column(table, name)) continue;
    const ColumnView first = found.view(a);
    const ColumnView second = found.view(b);
    const Array<bool, 1> both = io::both_flags(found.exec, first.counted, second.counted);
    add_scalars(table, {{name, particles::rank_correlation(found.exec, first.values, second.values,
                                                           both.view())}});
  }
  for (const std::string& name : plan_.log_names)
    add_scalars(table,
                {{has_column(table, name) ? "log_" + name : name, found.frames.logged.at(name)}});
  return table;
}

Table Reducer::profile(FrameResults& found, const particles::Groups* shown) const {
  const Executor& exec = found.exec;
  particles::Frame frame = found.frames.on_device;
  frame.cell = extent_.applied(frame.cell);
  particles::ProfileOptions options = plan_.reducing.profile.value();
  options.bins = plan_.reducing.profile_bins;
  const particles::Slabs slabs = particles::slabs_of(frame.cell, options);
  std::vector<double> middles(static_cast<std::size_t>(slabs.count));
  for (Index k = 0; k < slabs.count; ++k) middles[k] = slabs.middle(k);
  std::string coordinate = options.cut == particles::Cut::shells ? "r" : "position";
  if (options.cut == particles::Cut::axis) coordinate = {"xyz"[options.axis]};
  Table table{"profile", Shape::profile, {{coordinate, middles}}};
  for (const auto& [column, statistics] : usual_) {
    const ColumnView view = found.view(column);
    particles::Profile of = particles::profile(exec, frame, view.values, view.counted, options);
    if (table.columns.size() == 1)
      table.add("particles", to_host(exec, std::move(of.counts)).view());
    table.add("mean_" + column.name, to_host(exec, std::move(of.means)).view());
  }
  if (!usual_.empty() && reduced_.empty() && shown == nullptr) return table;
  const particles::Groups rows =
      particles::group_by_slab(exec, frame.positions, found.counted(), slabs);
  if (usual_.empty()) table.columns.push_back({"particles", particles::sizes_of(exec, rows)});
  add_reductions(found, &rows, shown, table);
  return table;
}

Table Reducer::class_table(FrameResults& found, const FrameClasses& classes) const {
  const std::vector<Index> sizes = particles::sizes_of(found.exec, classes.groups);
  std::vector<std::int32_t> order = classes.order;
  std::vector<Index> places(order.size());
  for (Index place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
  std::ranges::sort(order, {}, [&](std::int32_t k) { return std::pair(-sizes[k], places[k]); });
  const auto total = static_cast<double>(std::reduce(sizes.begin(), sizes.end()));
  std::vector<Index> numbers;
  std::vector<double> shares;
  for (const std::int32_t k : order) {
    if (classes.are_numbers) numbers.push_back(std::stoll(classes.names[k]));
    shares.push_back(static_cast<double>(sizes[k]) / total);
  }
  Table table{"classes",
              Shape::rows,
              {{"class", numbers}, {"particles", picked(sizes, order)}, {"share", shares}}};
  if (!classes.are_numbers) table.columns[0].values = picked(classes.names, order);
  for (const Reduced& each : by_class_) {
    table.columns.push_back({reduced_name(each.column.name, each.reduction),
                             picked(reduced(found, classes.groups, each), order)});
  }
  return table;
}

Table Reducer::map(FrameResults& found) const {
  const particles::MapOptions& options = plan_.reducing.map;
  const int axis = found.frames.current.dimension() == 2 ? 2 : options.axis;
  Table table{"map", Shape::rows};
  particles::Frame frame = found.frames.on_device;
  frame.cell = extent_.applied(frame.cell, std::max(options.spacing, options.length / 2));
  const auto smoothed = [&](View<const double, 1> values, View<const bool, 1> counted) {
    const particles::FieldMap map =
        particles::coarse_grain(found.exec, frame, values, counted, options);
    const auto flat = [&](const Array<double, 2>& grid) {
      return downloaded(found.exec, grid.data(), grid.size());
    };
    if (table.columns.empty())
      table.columns = {{axis == 0 ? "y" : "x", flat(map.x)}, {axis == 2 ? "y" : "z", flat(map.y)}};
    return flat(map.values);
  };
  for (const FieldColumn& column : mapped_) {
    std::vector<double> means = on_circle_if_angle(found, column, smoothed);
    table.columns.push_back({"coarse_" + column.name, std::move(means)});
  }
  return table;
}

}  // namespace amorpha::workflow
