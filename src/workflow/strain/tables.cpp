#include "workflow/strain/tables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/text.hpp"
#include "workflow/strain/options.hpp"
#include "workflow/table_builder.hpp"

namespace amorpha::workflow {
namespace {

template <int Rank>
View<const double, 1> component_of(const Array<double, Rank>& array, int component) {
  return {array.empty() ? nullptr : array.data() + component,
          {array.extent(0)},
          {array.view().strides()[0]}};
}

void add_particle_column(TableBuilder& builder, const FrameReport& report,
                         const StrainColumn& column) {
  const io::Snapshot& frame = report.current;
  const FrameResults& results = report.results;
  const auto add = [&](const ColumnValues& values) { builder.add(column.name, values); };
  switch (column.quantity) {
    case Quantity::frame:
      return builder.add_integer(column.name, frame.header.index);
    case Quantity::step:
      return builder.add_integer(column.name, step_of(frame.header));
    case Quantity::id:
      return add(frame.ids.view());
    case Quantity::type:
      return builder.add_types(column.name, frame);
    case Quantity::position:
      return add(component_of(frame.positions, column.component));
    case Quantity::reference_position:
      return add(component_of(results.reference_positions, column.component));
    case Quantity::neighbors:
      return add(results.strain.neighbors.view());
    case Quantity::valid:
      return add(results.strain.valid.view());
    case Quantity::d2min:
    case Quantity::shear_strain:
    case Quantity::volumetric_strain:
      return add(results.scalars.at(column.quantity).view());
    case Quantity::gradient:
    case Quantity::displacement_gradient:
    case Quantity::green_strain:
    case Quantity::rotation:
    case Quantity::stretch:
      return add(component_of(results.tensors.at(column.quantity), column.component));
    case Quantity::nonaffine_displacement:
      return add(component_of(results.strain.nonaffine_displacement, column.component));
    case Quantity::cluster:
      return add(results.clusters.labels.view());
    case Quantity::input:
      add(std::visit([](const auto& values) { return values_of(values); },
                     frame.columns.at(static_cast<std::size_t>(column.component)).values));
      builder.table.columns.back().exact = true;
  }
}

/// The entry of F − I that is largest in size, with its sign: γ in simple shear, ε in tension.
/// Motion along an open axis is left out, as a shrink-wrapped bound follows any stray atom.
double leading_strain(particles::Cell from, const particles::Cell& to) {
  from.dimension = to.dimension;
  const particles::CellMatrix f = particles::cell_deformation(from, to);
  const auto dimension = static_cast<std::size_t>(to.dimension);
  double leading = 0.0;
  for (std::size_t a = 0; a < dimension; ++a) {
    for (std::size_t b = 0; b < dimension; ++b) {
      const double strain = f[a][b] - (a == b ? 1.0 : 0.0);
      if (to.periodic[a] && std::abs(strain) > std::abs(leading)) leading = strain;
    }
  }
  return leading;
}

void add_frame_columns(TableBuilder& builder, const FrameReport& report) {
  const io::FrameHeader& header = report.current.header;
  builder.add_integer("frame", header.index);
  builder.add_integer("step", step_of(header));
  builder.add_real("cell_strain", leading_strain(report.reference.unflipped, header.unflipped));
  builder.add_real("total_strain", leading_strain(report.initial_cell, header.unflipped));
}

void add_cluster_columns(TableBuilder& builder, const Array<std::int32_t, 1>& sizes) {
  constexpr Index most_listed = 1000;
  std::vector<std::string> listed;
  for (Index k = 0; k < std::min(sizes.size(), most_listed); ++k)
    listed.push_back(std::to_string(sizes(k)));
  builder.add_integer("clusters", sizes.size());
  builder.add_integer("clustered_particles",
                      std::accumulate(sizes.data(), sizes.data() + sizes.size(), Index{0}));
  builder.add_integer("largest_cluster", sizes.empty() ? 0 : sizes(0));
  builder.add_text("cluster_sizes", io::joined(listed, " "));
}

}  // namespace

std::vector<io::Chunk> format_particles(const Executor& exec, const FrameReport& report,
                                        const StrainColumns& columns,
                                        const io::WriteOptions& options) {
  TableBuilder builder(report.current.size());
  for (const StrainColumn& column : columns.list) add_particle_column(builder, report, column);
  builder.table.selected = report.results.reported.view();
  builder.table.frame = &report.current;
  builder.table.convention = describe_convention(report.job);
  return io::format_table(exec, builder.table, options);
}

std::vector<io::Chunk> format_summary(const Executor& exec, const FrameReport& report,
                                      const io::WriteOptions& options) {
  const FrameResults& results = report.results;
  TableBuilder builder(1);
  add_frame_columns(builder, report);
  builder.add_real("mean_d2min", results.d2min.mean);
  builder.add_real("max_d2min", results.d2min.maximum);
  builder.add_real("participation_ratio", results.d2min.participation_ratio);
  builder.add_real("mean_shear_strain", results.shear.mean);
  builder.add_integer("particles", results.reported_count);
  builder.add_integer("invalid", results.reported_count - results.d2min.count);
  const particles::Cell& cell = report.current.header.unflipped;
  const particles::CellMatrix& f = results.strain.affine_gradient;
  for (int k = 0; k < cell.dimension * cell.dimension; ++k) {
    builder.add_real("cell_F" + tensor_suffix(k, cell.dimension),
                     f[k / cell.dimension][k % cell.dimension] + 0.0);
  }
  if (report.job.cluster_threshold) add_cluster_columns(builder, results.clusters.sizes);
  return io::format_table(exec, builder.table, options);
}

std::vector<io::Chunk> format_profile(const Executor& exec, const FrameReport& report,
                                      const io::WriteOptions& options) {
  const particles::Profile& d2min = report.results.d2min_profile;
  TableBuilder builder(d2min.means.size());
  add_frame_columns(builder, report);
  builder.add(std::string(1, "xyz"[report.job.profile.value_or(particles::ProfileOptions{}).axis]),
              d2min.positions.view());
  builder.add("particles", d2min.counts.view());
  builder.add("mean_d2min", d2min.means.view());
  builder.add("mean_shear_strain", report.results.shear_profile.means.view());
  return io::format_table(exec, builder.table, options);
}

}  // namespace amorpha::workflow
