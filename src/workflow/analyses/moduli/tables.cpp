#include <limits>

#include "workflow/analyses/moduli/outputs.hpp"

namespace amorpha::workflow {
namespace {

constexpr double no_result = std::numeric_limits<double>::quiet_NaN();

template <class Result, class Number>
Value value_of(const std::optional<Result>& result, Number Result::* member) {
  using Kind = std::conditional_t<std::is_integral_v<Number>, Index, double>;
  return result ? Value(Kind{(*result).*member}) : Value(no_result);
}

void add_tensor_entries(std::vector<Scalar>& scalars, const FrameModuli& results) {
  const std::optional<glass::Moduli>& moduli = results.moduli;
  const std::vector<std::string> labels = voigt_labels(results.frame.dimension());
  for (std::size_t a = 0; a < labels.size(); ++a) {
    scalars.push_back({"stress_" + labels[a], moduli ? moduli->stress[a] : no_result});
  }
  for (const NamedTensor& tensor : moduli_tensors) {
    if (tensor.matrix == &glass::Moduli::stress_term) continue;  // It only repeats the stress.
    for (std::size_t a = 0; a < labels.size(); ++a) {
      for (std::size_t b = tensor.is_symmetric ? a : 0; b < labels.size(); ++b) {
        scalars.push_back({concat(tensor.name, "_", labels[a], "_", labels[b]),
                           moduli ? ((*moduli).*tensor.matrix)[a][b] : no_result});
      }
    }
  }
}

/// A small backbone has fewer modes than were asked for.
void add_mode_entries(std::vector<Scalar>& scalars, const FrameModuli& results, const char* prefix,
                      std::vector<double> glass::Modes::* list) {
  std::vector<double> values = results.modes ? (*results.modes).*list : std::vector<double>();
  values.resize(static_cast<std::size_t>(results.options.modes), no_result);
  for (std::size_t mode = 0; mode < values.size(); ++mode) {
    scalars.push_back({concat(prefix, mode + 1), values[mode]});
  }
}

/// One of a stack of (n, dimension) arrays, on the host.
Array<double, 2> layer_of(const Executor& exec, const Array<double, 3>& stack, Index layer) {
  using Layer = View<const double, 2>;
  const Layer::Shape shape{stack.extent(1), stack.extent(2)};
  return to_host(exec, Layer(stack.data() + layer * shape[0] * shape[1], shape,
                             Layer::packed_strides(shape), stack.device()));
}

}  // namespace

std::vector<Scalar> moduli_scalars(const FrameModuli& results) {
  using glass::Moduli;
  std::vector<Scalar> scalars{{"status", results.status}, {"n_particles", results.frame.size()}};
  const auto add = [&](const char* name, const auto& result, auto member) {
    scalars.push_back({name, value_of(result, member)});
  };
  const std::optional<Moduli>& moduli = results.moduli;
  add("volume", moduli, &Moduli::volume);
  add("n_pairs", moduli, &Moduli::n_pairs);
  add("n_rattlers", moduli, &Moduli::n_rattlers);
  add("max_force_component", moduli, &Moduli::max_force_component);
  add("energy", moduli, &Moduli::energy);
  add("pressure", moduli, &Moduli::pressure);
  add("bulk_modulus", moduli, &Moduli::bulk_modulus);
  add("shear_modulus_xy", moduli, &Moduli::shear_modulus_xy);
  add("shear_modulus", moduli, &Moduli::shear_modulus);
  add_tensor_entries(scalars, results);
  add_mode_entries(scalars, results, "eigenvalue_", &glass::Modes::eigenvalues);
  add_mode_entries(scalars, results, "participation_ratio_", &glass::Modes::participation_ratios);
  if (!results.options.dipole.empty()) {
    add("dipole_compliance", results.dipole, &glass::DipoleResponse::compliance);
    add("dipole_response_norm", results.dipole, &glass::DipoleResponse::response_norm);
  }
  if (results.options.relax) {
    add("relax_steps", results.relaxed, &glass::Relaxed::steps);
    add("relax_max_displacement", results.relaxed, &glass::Relaxed::max_displacement);
  }
  return scalars;
}

std::vector<Field> moduli_fields(const ModuliOptions& options, int dimension) {
  // The configuration has all its digits, so that the file is again a minimum with the same modes.
  std::vector<Field> fields{{.name = "position", .rank = 1, .prefix = "", .is_exact = true}};
  if (glass::uses_diameters(options.potential.file.potential))
    fields.push_back({.name = "diameter", .is_exact = true});
  if (options.masses.are_given()) fields.push_back({.name = "mass", .is_exact = true});
  const auto add_vector = [&](const std::string& name) {
    fields.push_back({.name = name, .rank = 1, .prefix = name + "_"});
  };
  fields.push_back({"rattler"});
  for (const std::string& label : voigt_labels(dimension)) add_vector("nonaffine_" + label);
  if (!options.dipole.empty()) add_vector("dipole");
  if (options.modes > 0) fields.push_back({"softness"});
  for (Index mode = 1; mode <= options.modes; ++mode) add_vector(concat("mode_", mode));
  return fields;
}

std::map<std::string, FieldValues> moduli_field_values(const Executor& exec,
                                                       FrameModuli&& results) {
  const io::Snapshot& frame = results.frame;
  glass::Moduli& moduli = results.moduli.value();
  std::map<std::string, FieldValues> fields;
  if (results.relaxed) fields["position"] = std::move(results.relaxed->positions);
  if (!frame.diameters.empty()) fields["diameter"] = to_host(exec, frame.diameters.view());
  if (!results.masses.empty()) fields["mass"] = std::move(results.masses);
  fields["rattler"] = std::move(moduli.rattlers);
  Index strain = 0;
  for (const std::string& label : voigt_labels(frame.dimension())) {
    fields["nonaffine_" + label] = layer_of(exec, moduli.nonaffine_displacements, strain++);
  }
  if (results.dipole) fields["dipole"] = std::move(results.dipole->displacements);
  if (!results.modes) return fields;
  fields["softness"] = std::move(results.modes->softness);
  for (Index mode = 0; mode < std::ssize(results.modes->eigenvalues); ++mode) {
    fields[concat("mode_", mode + 1)] = layer_of(exec, results.modes->vectors, mode);
  }
  return fields;
}

}  // namespace amorpha::workflow
