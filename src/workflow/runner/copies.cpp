#include "workflow/runner/copies.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

/// Whether the file has z, in a cell that can hold it. A copy keeps z then, even if it is constant.
bool has_third_axis(const io::FrameHeader& header, const Reading& reading) {
  const auto is_z = [](const std::string& name) {
    return std::ranges::count(std::array{"z", "zu", "zs", "zsu"}, io::lower_case(name)) > 0;
  };
  const particles::Cell& cell = header.cell;
  return !header.is_supplied && std::ranges::any_of(header.column_names, is_z) &&
         (cell.vectors[2][2] != 0.0 || (!cell.periodic[2] && reading.box.lengths.empty()));
}

}  // namespace

void read_for_copy(const Plan& plan, const io::FrameHeader& first, io::ParseOptions& options) {
  const std::vector<std::string>& names = plan.writing.columns;
  options.all_columns = names.empty() || std::ranges::count(names, "default") > 0;
  if (!options.all_columns) options.columns = inputs_to_copy(names, first.column_names);
  options.images = options.number_rows = true;
  if (options.dimension == 0 && !plan.sinks.empty() && has_third_axis(first, plan.reading))
    options.dimension = 3;
}

std::vector<FieldColumn> columns_to_copy(const Plan& plan, const io::Snapshot& frame,
                                         const std::vector<FieldColumn>& first) {
  using enum io::TableFormat;
  const io::TableFormat format = plan.sinks.empty() ? gsd : plan.sinks[0].format;
  std::vector<FieldColumn> columns =
      copied_columns(plan.writing.columns, frame, format, plan.writing.digits == 0);
  if (first.empty() || (format != csv && format != text)) return columns;
  if (frame.size() == 0) return {};
  // A table has the first frame's columns, in their order.
  std::map<std::string, FieldColumn> rest;
  for (const FieldColumn& column : columns) rest.emplace(column.name, column);
  const auto refuse = [](const std::string& name) {
    throw InvalidArgument(concat("only one of this frame and the first has the column ",
                                 io::excerpt(name), ", but a table has one header; choose the ",
                                 spelled("columns"), ", or write .dump, .xyz or .gsd"));
  };
  std::vector<FieldColumn> in_order;
  for (const FieldColumn& column : first) {
    const auto own = rest.extract(column.name);
    if (own.empty()) refuse(column.name);
    in_order.push_back(own.mapped());
  }
  if (!rest.empty()) refuse(rest.begin()->first);
  return in_order;
}

}  // namespace amorpha::workflow
