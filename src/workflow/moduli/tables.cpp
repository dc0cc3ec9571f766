#include "workflow/moduli/tables.hpp"

#include <limits>

#include "workflow/table_builder.hpp"

namespace amorpha::workflow {
namespace {

constexpr double no_result = std::numeric_limits<double>::quiet_NaN();

template <class Result, class Number>
void add_result(TableBuilder& builder, const std::string& name, const std::optional<Result>& result,
                Number Result::* member) {
  if (!result) {
    builder.add_real(name, no_result);
  } else if constexpr (std::is_integral_v<Number>) {
    builder.add_integer(name, (*result).*member);
  } else {
    builder.add_real(name, (*result).*member);
  }
}

void add_tensor_entries(TableBuilder& builder, const FrameModuli& results) {
  const std::optional<glass::Moduli>& moduli = results.moduli;
  const std::vector<std::string> labels = voigt_labels(results.frame.dimension());
  for (std::size_t a = 0; a < labels.size(); ++a) {
    builder.add_real("stress_" + labels[a], moduli ? moduli->stress[a] : no_result);
  }
  for (const NamedTensor& tensor : moduli_tensors) {
    if (tensor.matrix == &glass::Moduli::stress_term) continue;  // It only repeats the stress.
    for (std::size_t a = 0; a < labels.size(); ++a) {
      for (std::size_t b = tensor.is_symmetric ? a : 0; b < labels.size(); ++b) {
        builder.add_real(concat(tensor.name, "_", labels[a], "_", labels[b]),
                         moduli ? ((*moduli).*tensor.matrix)[a][b] : no_result);
      }
    }
  }
}

/// A small backbone has fewer modes than were asked for.
bool has_mode(const FrameModuli& results, Index mode) {
  return results.modes && mode < std::ssize(results.modes->eigenvalues);
}

void add_mode_entries(TableBuilder& builder, const FrameModuli& results, const char* prefix,
                      std::vector<double> glass::Modes::* list) {
  for (Index mode = 0; mode < results.job.modes; ++mode) {
    builder.add_real(concat(prefix, mode + 1),
                     has_mode(results, mode) ? ((*results.modes).*list)[mode] : no_result);
  }
}

/// `vectors` are packed (n, dimension), or null.
void add_vector_columns(TableBuilder& builder, const std::string& prefix, const double* vectors,
                        int dimension) {
  for (int a = 0; a < dimension; ++a) {
    const std::string name = prefix + "xyz"[a];
    if (vectors == nullptr) {
      builder.add_real(name, no_result);
    } else {
      builder.add(name, View<const double, 1>(vectors + a, {builder.table.rows},
                                              {dimension * Index{sizeof(double)}}));
    }
  }
}

/// With all their digits, so that the file is again a minimum with the same modes.
void add_configuration_columns(TableBuilder& builder, const FrameModuli& results) {
  const io::Snapshot& frame = results.frame;
  builder.add_integer("frame", frame.header.index);
  builder.add("id", frame.ids.view());
  builder.add_types("type", frame);
  const Array<double, 2>& positions =
      results.relaxed ? results.relaxed->positions : frame.positions;
  add_vector_columns(builder, "", positions.data(), frame.dimension());
  if (!frame.diameters.empty()) builder.add("diameter", frame.diameters.view());
  if (!results.masses.empty()) builder.add("mass", results.masses.view());
  for (io::TableColumn& column : builder.table.columns) column.exact = true;
}

}  // namespace

std::vector<io::Chunk> format_moduli_summary(const Executor& exec, const FrameModuli& results,
                                             const io::WriteOptions& options) {
  using glass::Moduli;
  TableBuilder builder(1);
  const auto add = [&](const char* name, auto member) {
    add_result(builder, name, results.moduli, member);
  };
  builder.add_integer("frame", results.frame.header.index);
  builder.add_integer("step", step_of(results.frame.header));
  builder.add_text("status", results.status);
  builder.add_integer("n_particles", results.frame.size());
  add("volume", &Moduli::volume);
  add("n_pairs", &Moduli::n_pairs);
  add("n_rattlers", &Moduli::n_rattlers);
  add("max_force_component", &Moduli::max_force_component);
  add("energy", &Moduli::energy);
  add("pressure", &Moduli::pressure);
  add("bulk_modulus", &Moduli::bulk_modulus);
  add("shear_modulus_xy", &Moduli::shear_modulus_xy);
  add("shear_modulus", &Moduli::shear_modulus);
  add_tensor_entries(builder, results);
  add_mode_entries(builder, results, "eigenvalue_", &glass::Modes::eigenvalues);
  add_mode_entries(builder, results, "participation_ratio_", &glass::Modes::participation_ratios);
  if (!results.job.dipole.empty()) {
    using glass::DipoleResponse;
    add_result(builder, "dipole_compliance", results.dipole, &DipoleResponse::compliance);
    add_result(builder, "dipole_response_norm", results.dipole, &DipoleResponse::response_norm);
  }
  if (results.job.relax) {
    using glass::Relaxed;
    add_result(builder, "relax_steps", results.relaxed, &Relaxed::steps);
    add_result(builder, "relax_max_displacement", results.relaxed, &Relaxed::max_displacement);
  }
  return io::format_table(exec, builder.table, options);
}

std::vector<io::Chunk> format_moduli_fields(const Executor& exec, const FrameModuli& results,
                                            const io::WriteOptions& options) {
  const io::Snapshot& frame = results.frame;
  const glass::Moduli& moduli = results.moduli.value();
  TableBuilder builder(frame.size());
  const auto add_vector = [&](const std::string& name, const double* vectors) {
    add_vector_columns(builder, name + "_", vectors, frame.dimension());
  };
  add_configuration_columns(builder, results);
  builder.add("rattler", moduli.rattlers.view());
  Index strain = 0;
  for (const std::string& label : voigt_labels(frame.dimension())) {
    add_vector("nonaffine_" + label, &moduli.nonaffine_displacements(strain++, 0, 0));
  }
  if (!results.job.dipole.empty()) {
    add_vector("dipole", results.dipole ? results.dipole->displacements.data() : nullptr);
  }
  if (results.modes) {
    builder.add("softness", results.modes->softness.view());
  } else if (results.job.modes > 0) {
    builder.add_real("softness", no_result);
  }
  for (Index mode = 0; mode < results.job.modes; ++mode) {
    add_vector(concat("mode_", mode + 1),
               has_mode(results, mode) ? &results.modes->vectors(mode, 0, 0) : nullptr);
  }
  builder.table.frame = &frame;
  return io::format_table(exec, builder.table, options);
}

}  // namespace amorpha::workflow
