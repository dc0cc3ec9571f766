#include "workflow/analyses/strain/fields.hpp"

#include <amorpha/particles/measures.hpp>
#include <cmath>

#include "core/cpu_backend.hpp"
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
          {.name = "cell_strain", .is_default = false, .is_exact = true},
          {.name = "total_strain", .is_default = false, .is_exact = true},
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

Array<double, 1> negated(const Executor& exec, View<const double, 1> values) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return StrainFieldKernels<Backend>::negated(backend, values);
  });
}

}  // namespace amorpha::workflow
