#include "workflow/runner/own_columns.hpp"

namespace amorpha::workflow {

io::OwnColumns own_columns_of(const Plan& plan, const Catalog& catalog,
                              const std::vector<std::string>& inputs) {
  io::OwnColumns own{.copied = inputs};
  for (const std::vector<Field>* fields : {&catalog.fields_in_3d(), &catalog.fields()}) {
    for (const Field& field : *fields) {
      // What is written with all its digits is the configuration, and no result.
      if (field.is_exact) continue;
      std::vector<std::string>& names = field.has_common_name ? own.copied : own.computed;
      for (const FieldColumn& column : columns_of(field, 3)) names.push_back(column.name);
    }
  }
  const auto add_signatures = [&](const Declaration& declared) {
    for (const Output& output : declared.outputs) {
      if (!output.signature.empty()) own.signatures.push_back(output.signature);
    }
  };
  for (const PlannedAnalysis& planned : plan.analyses) add_signatures(planned.declared);
  for (const MakeAnalysis& make : registered_analyses()) {
    Declaration declared;
    make()->declare(declared);
    add_signatures(declared);
  }
  return own;
}

}  // namespace amorpha::workflow
