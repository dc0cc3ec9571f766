#include "workflow/analyses/strain/fields.hpp"

#include <amorpha/particles/measures.hpp>
#include <cmath>
#include <numeric>

#include "core/cpu_backend.hpp"
#include "io/text.hpp"
#include "particles/identity.hpp"
#include "workflow/analyses/strain/fields_impl.hpp"

namespace amorpha::workflow {

extern template struct StrainFieldKernels<Cuda>;

std::vector<Field> strain_fields(bool has_clusters) {
  return {{.name = "position0", .rank = 1, .is_default = false, .prefix = "", .suffix = "0"},
          {"neighbors"},
          {"valid"},
          {.name = "d2min", .statistics = Statistics::spread},
          {.name = "F", .rank = 2},
          {.name = "shear_strain", .statistics = Statistics::mean},
          {"volumetric_strain"},
          {.name = "F-I", .rank = 2, .is_default = false, .prefix = "H"},
          {.name = "E", .rank = 2, .is_default = false},
          {.name = "R", .rank = 2, .is_default = false},
          {.name = "U", .rank = 2, .is_default = false},
          {.name = "nonaffine", .rank = 1, .is_default = false, .prefix = "nonaffine_"},
          {.name = "cluster", .lacks_option = has_clusters ? "" : "clusters"}};
}

void add_strain_fields(const Executor& exec, const std::set<std::string>& wanted,
                       particles::LocalStrain&& strain, Results& results) {
  std::map<std::string, FieldValues>& fields = results.fields;
  const View<const double, 3> f = strain.gradient.view();
  if (wanted.contains("shear_strain")) fields["shear_strain"] = particles::shear_strain(exec, f);
  if (wanted.contains("volumetric_strain"))
    fields["volumetric_strain"] = particles::volumetric_strain(exec, f);
  if (wanted.contains("E")) fields["E"] = particles::green_strain(exec, f);
  if (wanted.contains("R") || wanted.contains("U")) {
    particles::PolarDecomposition polar = particles::polar_decomposition(exec, f);
    fields["R"] = std::move(polar.rotation);
    fields["U"] = std::move(polar.stretch);
  }
  if (wanted.contains("F-I")) {
    fields["F-I"] = dispatch(exec, [&]<class Backend>(Backend backend) {
      return StrainFieldKernels<Backend>::less_identity(backend, f);
    });
  }
  if (wanted.contains("F")) fields["F"] = std::move(strain.gradient);
  if (wanted.contains("nonaffine")) fields["nonaffine"] = std::move(strain.nonaffine_displacement);
  fields["neighbors"] = std::move(strain.neighbors);
  fields["valid"] = std::move(strain.valid);
  fields["d2min"] = std::move(strain.d2min);
}

Array<double, 2> reference_positions(const Executor& exec, const Frames& frames, bool by_row) {
  const io::Snapshot& reference = *frames.reference;
  if (by_row && reference.size() == frames.current.size())
    return to_device(exec, reference.positions.view());
  Upload upload(exec);
  const particles::Matches matches = particles::match_ids(
      exec, frames.on_device.ids,
      particles::index_ids(exec, upload(reference.ids.view()), reference.header.place));
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return StrainFieldKernels<Backend>::gather_positions(
        backend, upload(reference.positions.view()), matches.rows.view());
  });
}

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

}  // namespace amorpha::workflow
