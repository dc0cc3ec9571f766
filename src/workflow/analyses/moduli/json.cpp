#include <nlohmann/json.hpp>

#include "io/text.hpp"
#include "workflow/analyses/moduli/outputs.hpp"

namespace amorpha::workflow {
namespace {

using OrderedJson = nlohmann::ordered_json;

/// A list of numbers stays on one line, and so does each item of any other list. The library would
/// give each number a line. `indent` is that of the line where the value starts.
std::string laid_out(const OrderedJson& value, const std::string& indent, bool may_break = true) {
  if (!value.is_structured()) {
    return value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
  }
  const bool is_list = value.is_array();
  const bool breaks = may_break && !value.empty() && (!is_list || value.front().is_structured());
  const std::string inner = indent + "  ";
  std::vector<std::string> parts;
  for (const auto& member : value.items()) {
    parts.push_back((is_list ? "" : "\"" + member.key() + "\": ") +
                    laid_out(member.value(), inner, breaks && !is_list));
  }
  const std::string body = breaks
                               ? concat("\n", inner, io::joined(parts, ",\n" + inner), "\n", indent)
                               : io::joined(parts, ", ");
  return is_list ? "[" + body + "]" : "{" + body + "}";
}

template <class Result, class Member>
OrderedJson or_null(const std::optional<Result>& result, Member Result::* member) {
  return result ? OrderedJson((*result).*member) : OrderedJson();
}

template <class Result>
OrderedJson effort_json(const std::optional<Result>& result) {
  if (!result) return nullptr;
  return {{"preconditioner", glass::name_of(result->effort.preconditioner)},
          {"iterations", result->effort.iterations},
          {"residual", result->effort.residual}};
}

OrderedJson dipole_json(const FrameModuli& results) {
  const std::optional<glass::DipoleResponse>& dipole = results.dipole;
  if (!dipole) return nullptr;
  const Array<std::int64_t, 1>& ids = results.frame.ids;
  return {{"ids", std::array{ids(dipole->rows[0]), ids(dipole->rows[1])}},
          {"compliance", dipole->compliance},
          {"response_norm", dipole->response_norm}};
}

OrderedJson relax_json(const std::optional<glass::Relaxed>& relaxed) {
  if (!relaxed) return nullptr;
  return {{"steps", relaxed->steps}, {"max_displacement", relaxed->max_displacement}};
}

void add_moduli_keys(OrderedJson& object, const FrameModuli& results) {
  using glass::Moduli;
  const auto add = [&](const char* key, auto member) {
    object[key] = or_null(results.moduli, member);
  };
  add("n_pairs", &Moduli::n_pairs);
  object["rattler_ids"] = results.moduli ? OrderedJson(results.rattler_ids()) : OrderedJson();
  add("max_force_component", &Moduli::max_force_component);
  add("energy", &Moduli::energy);
  add("stress", &Moduli::stress);
  add("pressure", &Moduli::pressure);
  for (const NamedTensor& tensor : moduli_tensors) add(tensor.name, tensor.matrix);
  add("bulk_modulus", &Moduli::bulk_modulus);
  add("shear_modulus_xy", &Moduli::shear_modulus_xy);
  add("shear_modulus", &Moduli::shear_modulus);
  add("n_zero_modes", &Moduli::n_zero_modes);
  add("nonaffine_displacement_norms", &Moduli::nonaffine_displacement_norms);
}

/// Every frame of a job has the same keys, but for a failure's `error`.
OrderedJson frame_json(const FrameModuli& results, bool with_potential) {
  const ModuliOptions& options = results.options;
  const io::FrameHeader& header = results.frame.header;
  OrderedJson object{{"frame", header.index},
                     {"timestep", header.step ? OrderedJson(*header.step) : OrderedJson()},
                     {"status", results.status}};
  if (!results.failure.empty()) object["error"] = results.failure;
  object["dimension"] = results.frame.dimension();
  object["n_particles"] = results.frame.size();
  object["volume"] = or_null(results.moduli, &glass::Moduli::volume);
  object["masses"] = options.masses.describe(options.potential.file.potential);
  if (with_potential) object["potential"] = OrderedJson::parse(options.potential.file.json);
  object["voigt_order"] = voigt_labels(results.frame.dimension());
  add_moduli_keys(object, results);
  OrderedJson solver{{"moduli", effort_json(results.moduli)}};
  if (options.modes > 0) {
    object["eigenvalues"] = or_null(results.modes, &glass::Modes::eigenvalues);
    object["participation_ratios"] = or_null(results.modes, &glass::Modes::participation_ratios);
    solver["modes"] = effort_json(results.modes);
  }
  if (!options.dipole.empty()) {
    object["dipole"] = dipole_json(results);
    solver["dipole"] = effort_json(results.dipole);
  }
  if (options.relax) object["relax"] = relax_json(results.relaxed);
  object["solver"] = std::move(solver);
  return object;
}

}  // namespace

std::string moduli_json(const FrameModuli& results) {
  return laid_out(frame_json(results, true), "") + "\n";
}

Framing moduli_json_framing(const io::PotentialFile& potential) {
  return {
      .start = concat("{\n  \"potential\": ", laid_out(OrderedJson::parse(potential.json), "  "),
                      ",\n  \"frames\": [\n"),
      .separator = ",\n",
      .end = "\n  ]\n}\n"};
}

std::string moduli_json_entry(const FrameModuli& results) {
  const std::string indent = "    ";
  return indent + laid_out(frame_json(results, false), indent);
}

}  // namespace amorpha::workflow
