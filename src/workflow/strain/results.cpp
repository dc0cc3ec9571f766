#include "workflow/strain/results.hpp"

#include <algorithm>
#include <amorpha/particles/measures.hpp>
#include <limits>
#include <numeric>

#include "core/cpu_backend.hpp"
#include "io/text.hpp"
#include "particles/identity.hpp"
#include "workflow/strain/options.hpp"

namespace amorpha::workflow {
namespace {

Array<double, 2> reference_positions(const Executor& host, const io::Snapshot& reference,
                                     const io::Snapshot& current) {
  Array<std::int32_t, 1> rows(host, {current.size()});
  std::iota(rows.data(), rows.data() + rows.size(), 0);
  const particles::Matches matches = particles::match_ids(
      host, particles::index_ids(host, current.ids.view(), current.header.place), rows.view(),
      particles::index_ids(host, reference.ids.view(), reference.header.place));
  Array<double, 2> positions(host, current.positions.shape());
  for_each(Cpu{host}, current.size(), [&](Index row) {
    const Index partner = matches.rows(row);
    for (int a = 0; a < current.dimension(); ++a) {
      positions(row, a) =
          partner >= 0 ? reference.positions(partner, a) : std::numeric_limits<double>::quiet_NaN();
    }
  });
  return positions;
}

/// The valid particles among those reported, on the device.
Array<bool, 1> valid_and_reported(const Executor& exec, View<const bool, 1> valid,
                                  const Array<bool, 1>& reported) {
  Array<bool, 1> both = to_host(exec, valid);
  for (Index row = 0; row < both.size(); ++row) both(row) = both(row) && reported(row);
  return to_device(exec, both.view());
}

particles::Profile profile_on_host(const Executor& exec, const particles::Frame& frame,
                                   View<const double, 1> values, View<const bool, 1> counted,
                                   const particles::ProfileOptions& options) {
  particles::Profile profile = particles::profile(exec, frame, values, counted, options);
  return {to_host(exec, std::move(profile.positions)), to_host(exec, std::move(profile.counts)),
          to_host(exec, std::move(profile.means))};
}

void add_tensors(const Executor& exec, const StrainColumns& columns, Array<double, 3> gradient,
                 FrameResults& results) {
  if (columns.need(Quantity::volumetric_strain)) {
    results.scalars[Quantity::volumetric_strain] =
        to_host(exec, particles::volumetric_strain(exec, gradient.view()));
  }
  if (columns.need(Quantity::green_strain)) {
    results.tensors[Quantity::green_strain] =
        to_host(exec, particles::green_strain(exec, gradient.view()));
  }
  if (columns.need(Quantity::rotation) || columns.need(Quantity::stretch)) {
    particles::PolarDecomposition polar = particles::polar_decomposition(exec, gradient.view());
    results.tensors[Quantity::rotation] = to_host(exec, std::move(polar.rotation));
    results.tensors[Quantity::stretch] = to_host(exec, std::move(polar.stretch));
  }
  if (columns.need(Quantity::displacement_gradient)) {
    Array<double, 3>& h = results.tensors[Quantity::displacement_gradient] =
        to_host(exec, gradient.view());
    for_each(Cpu{exec}, h.extent(0), [&](Index row) {
      for (Index a = 0; a < h.extent(1); ++a) h(row, a, a) -= 1.0;
    });
  }
  if (columns.need(Quantity::gradient))
    results.tensors[Quantity::gradient] = to_host(exec, std::move(gradient));
}

}  // namespace

FrameResults compute_frame(const Executor& exec, const StrainJob& job, const StrainColumns& columns,
                           const particles::StrainReference& prepared, const JobFrame& reference,
                           const JobFrame& current) {
  const PlacedFrame placed(exec, current);
  FrameResults results;
  particles::LocalStrain& strain = results.strain =
      particles::local_strain(exec, prepared, placed.view());

  if (const std::vector<std::string> doubts = describe_doubts(strain); !doubts.empty()) {
    const io::FrameHeader& header = current.snapshot.header;
    results.warning =
        concat(header.place, ": frame ", header.index, " ", io::joined(doubts, " and "));
  }
  results.reported_count = current.snapshot.size();
  Array<bool, 1> narrowed;
  if (!job.report_types.empty()) {
    const Array<bool, 1>& reported = results.reported = current.snapshot.has_type(job.report_types);
    results.reported_count = std::count(reported.data(), reported.data() + reported.size(), true);
    narrowed = valid_and_reported(exec, strain.valid.view(), reported);
  }
  const View<const bool, 1> counted = (job.report_types.empty() ? strain.valid : narrowed).view();

  results.d2min = particles::summarize(exec, strain.d2min.view(), counted);
  if (!job.summary.empty() || job.profile || columns.need(Quantity::shear_strain)) {
    Array<double, 1> shear = particles::shear_strain(exec, strain.gradient.view());
    if (!job.summary.empty()) results.shear = particles::summarize(exec, shear.view(), counted);
    if (job.profile) {
      results.d2min_profile =
          profile_on_host(exec, placed.view(), strain.d2min.view(), counted, *job.profile);
      results.shear_profile =
          profile_on_host(exec, placed.view(), shear.view(), counted, *job.profile);
    }
    if (columns.need(Quantity::shear_strain))
      results.scalars[Quantity::shear_strain] = to_host(exec, std::move(shear));
  }
  if (job.cluster_threshold) {
    particles::Clusters clusters =
        particles::find_clusters(exec, placed.view(), strain.d2min.view(), counted,
                                 *job.cluster_threshold, kernel_options(job).neighbor_options());
    results.clusters.sizes = to_host(exec, std::move(clusters.sizes));
    if (columns.need(Quantity::cluster))
      results.clusters.labels = to_host(exec, std::move(clusters.labels));
  }

  add_tensors(exec, columns, std::move(strain.gradient), results);
  if (columns.need(Quantity::d2min))
    results.scalars[Quantity::d2min] = to_host(exec, std::move(strain.d2min));
  if (columns.need(Quantity::neighbors))
    strain.neighbors = to_host(exec, std::move(strain.neighbors));
  if (columns.need(Quantity::valid)) strain.valid = to_host(exec, std::move(strain.valid));
  if (columns.need(Quantity::nonaffine_displacement)) {
    strain.nonaffine_displacement = to_host(exec, std::move(strain.nonaffine_displacement));
  }
  if (columns.need(Quantity::reference_position)) {
    const bool by_row = job.strain.match == particles::Match::row &&
                        reference.snapshot.size() == current.snapshot.size();
    results.reference_positions =
        by_row ? to_host(exec.host(), reference.snapshot.positions.view())
               : reference_positions(exec.host(), reference.snapshot, current.snapshot);
  }
  return results;
}

}  // namespace amorpha::workflow
