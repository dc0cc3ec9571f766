#include "workflow/runner/catalog.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>

#include "io/text.hpp"
#include "workflow/result_columns.hpp"

namespace amorpha::workflow {

Catalog::Catalog(const Plan& plan, std::vector<std::string> inputs, int dimension)
    : plan_(&plan), inputs_(std::move(inputs)), dimension_(dimension) {
  list_fields(3, fields_in_3d_);
  list_fields(dimension, fields_);
}

void Catalog::list_fields(int dimension, std::vector<Field>& fields) {
  origins_.clear();
  const std::size_t analyses = plan_->analyses.size();
  for (std::size_t k = 0; k < analyses; ++k) {
    for (Field field : plan_->analyses[k].analysis->layout(dimension).fields) {
      const Origin origin{k, field.name};
      if (origins_.contains(field.name)) {
        field.name = prefixed(k, field.name);
        field.prefix = prefixed(k, field.prefix);
      }
      if (!origins_.emplace(field.name, origin).second)
        throw UsageError(concat("two of the analyses have a field ", field.name));
      fields.push_back(std::move(field));
    }
  }
  for (const std::string& name : named()) {
    if (!plan_->reading.compares || !name.starts_with(reference_prefix)) continue;
    const std::string input = name.substr(reference_prefix.size());
    if (std::ranges::count(inputs_, input) == 0 || origins_.contains(name)) continue;
    origins_.emplace(name, Origin{analyses, name});
    reference_columns_[name] = choose_columns({input}, dimension, {}, {}, inputs_).front();
    fields.push_back({.name = name, .is_default = false});
  }
}

std::vector<std::string> Catalog::named() const {
  std::vector<std::string> names;
  if (plan_->copies_frames()) return names;
  if (plan_->wants("fields")) names = plan_->writing.columns;
  std::ranges::copy(plan_->reducing.named_columns(), std::back_inserter(names));
  for (const PlannedAnalysis& planned : plan_->analyses)
    std::ranges::copy(planned.needs.taken, std::back_inserter(names));
  return names;
}

const Catalog::Origin* Catalog::origin_of(const std::string& field) const {
  const auto found = origins_.find(field);
  return found == origins_.end() ? nullptr : &found->second;
}

std::string Catalog::prefixed(std::size_t analysis, const std::string& name) const {
  std::string prefix = plan_->analyses.at(analysis).declared.name;
  std::ranges::replace(prefix, '-', '_');
  return concat(prefix, "_", name);
}

std::string Catalog::job_name(std::size_t analysis, const std::string& field) const {
  for (const auto& [name, origin] : origins_) {
    if (origin.part == analysis && origin.name == field) return name;
  }
  return field;
}

std::vector<std::string> Catalog::named_inputs(bool in_reference) const {
  std::vector<std::string> names;
  if (in_reference) {
    for (const auto& [name, column] : reference_columns_) {
      if (column.field.empty()) names.push_back(column.name);
    }
  } else {
    names = named();
    for (const std::string& name : plan_->reducing.by) {
      if (const auto known = registered_class(name))
        std::ranges::copy(known->second.fields, std::back_inserter(names));
    }
    names = inputs_among(names, fields_in_3d_, inputs_);
  }
  for (const std::string& name : std::vector(names)) {
    if (std::string flag = flag_of(name); !flag.empty()) names.push_back(std::move(flag));
  }
  return names;
}

std::string Catalog::flag_of(const std::string& input) const { return flag_among(inputs_, input); }

void Catalog::report_clashes(const Reporter& reporter) const {
  std::vector<std::string> names = named();
  std::erase_if(names, [&](const auto& name) { return std::ranges::count(inputs_, name) == 0; });
  for (const Field& field : fields_) {
    if (is_frame_field(field.name) || !field.lacks_option.empty()) continue;
    const std::size_t part = origins_.at(field.name).part;
    for (const FieldColumn& column : columns_of(field, dimension_)) {
      if (std::ranges::count(names, column.name) == 0) continue;
      reporter.warn(concat(
          "the input also has a column ", io::excerpt(column.name), ", but that name means ",
          part < plan_->analyses.size() ? "the result of " + plan_->analyses[part].declared.name
                                        : "a column of the reference",
          "; to use the input's, give it another with ", spelled("rename")));
    }
  }
}

std::vector<FieldColumn> Catalog::columns(const std::vector<std::string>& names) const {
  return choose_columns(names, dimension_, fields_, fields_in_3d_, inputs_);
}

FieldColumn Catalog::column(const std::string& name, std::optional<std::size_t> analysis) const {
  const std::vector<FieldColumn> found = columns({analysis ? job_name(*analysis, name) : name});
  if (found.size() == 1) return found.front();
  throw UsageError(concat(io::excerpt(name), " stands for several columns; choose one, such as ",
                          found.back().name));
}

std::optional<NamedClass> Catalog::named_class(const std::string& name) const {
  for (std::size_t k = 0; k < plan_->analyses.size(); ++k) {
    for (NamedClass named : plan_->analyses[k].analysis->layout(dimension_).classes) {
      if (named.name != name) continue;
      for (std::string& field : named.fields) field = job_name(k, field);
      return named;
    }
  }
  const auto known = registered_class(name);
  const auto is_input = [&](const std::string& column) {
    return std::ranges::count(inputs_, column) > 0;
  };
  if (!known || is_input(name)) return std::nullopt;
  const auto& [analysis, named] = *known;
  if (std::ranges::all_of(named.fields, is_input)) return named;
  if (dimension_ == 2) throw UsageError(concat("the run is 2D, so it has no ", name));
  throw UsageError(concat(name, " is a result of ", analysis, "; ",
                          worded("add --with " + analysis, "add that analysis to the job")));
}

}  // namespace amorpha::workflow
