#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <amorpha/io/table_reader.hpp>

#include "arrays.hpp"
#include "snapshot.hpp"

namespace amorpha::python {
namespace {

using namespace nb::literals;

/// Columns go by their place, since a decoded name may differ from the file's. Each comes as its
/// values, and their names if they are codes.
std::vector<std::pair<Result, nb::typed<nb::list, nb::str>>> read_columns(
    io::TableReader& table, const Executor& exec, const std::vector<std::size_t>& places,
    std::optional<std::int64_t> frame, std::optional<std::size_t> may_be_text) {
  std::vector<std::string> names;
  names.reserve(places.size());
  for (const std::size_t place : places) names.push_back(table.names().at(place));
  const auto text = may_be_text ? std::optional(table.names().at(*may_be_text)) : std::nullopt;
  std::vector<std::pair<Result, nb::typed<nb::list, nb::str>>> result;
  for (io::Column& column :
       run_released(exec, [&] { return table.read(exec, names, frame, text); })) {
    if (auto* labels = std::get_if<io::Labels>(&column.values)) {
      result.emplace_back(result_of(std::move(labels->codes)), texts_of(labels->names));
    } else {
      result.emplace_back(result_of(std::get<0>(std::move(column.values))), texts_of({}));
    }
  }
  return result;
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<io::TableReader>(module, "TableReader")
      .def(nb::init<const Executor&, const std::filesystem::path&>(), "executor"_a, "path"_a,
           Released())
      .def_prop_ro("names", [](const io::TableReader& table) { return texts_of(table.names()); })
      .def("frames", &io::TableReader::frames, "executor"_a, Released())
      .def("read", read_columns, "executor"_a, "places"_a, "frame"_a.none(),
           "may_be_text"_a.none());
}

}  // namespace amorpha::python
