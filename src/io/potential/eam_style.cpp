#include "io/potential/eam_style.hpp"

#include <algorithm>
#include <amorpha/particles/neighbors.hpp>
#include <cerrno>
#include <cstdlib>

#include "io/compression.hpp"
#include "io/potential/eam_file.hpp"
#include "io/text.hpp"

namespace amorpha::io {
namespace {

/// Beside the JSON, or else where LAMMPS keeps its own.
std::filesystem::path find_eam_file(const JsonValue& key, const std::filesystem::path& folder) {
  const std::string name = key.file_name();
  const char* library = std::getenv("LAMMPS_POTENTIALS");
  const std::array<std::filesystem::path, 3> folders{folder, library != nullptr ? library : folder,
                                                     "/usr/share/lammps/potentials"};
  for (const std::filesystem::path& place : folders) {
    if (std::error_code absent; exists(place / name, absent)) return place / name;
  }
  throw FileError(concat(key.where(), ": there is no file ", excerpt((folder / name).string()),
                         ", and none of that name in the folder LAMMPS_POTENTIALS"),
                  ENOENT);
}

std::size_t place_of_element(const JsonValue& item, const PotentialFile& file) {
  const std::string wanted = lower_case(trimmed(item.text()));
  std::vector<std::string> names;
  for (const auto& element : std::get<glass::EmbeddedAtom>(file.potential).elements) {
    if (lower_case(element.name) == wanted) return names.size();
    names.push_back(excerpt(element.name));
  }
  item.fail("there is no element ", excerpt(item.text()), " in ", file.tables[0].string(),
            ", which has ", joined(names, ", "));
}

}  // namespace

PotentialFile read_eam_style(const JsonValue& object, const std::string& style,
                             const std::filesystem::path& folder, nlohmann::ordered_json& echo) {
  object.allow_only({"style", "file", "elements", "comment"});
  const JsonValue key = object.at("file");
  const bool has_list = style == "eam" && !key.is_text();
  PotentialFile file;
  for (const JsonValue& name :
       has_list ? key.items(particles::max_cutoff_types) : std::vector{key}) {
    file.tables.push_back(find_eam_file(name, folder));
    (has_list ? echo["file"].emplace_back() : echo["file"]) = name.text();
  }
  if (file.tables.empty()) key.fail("the list is empty");
  auto& potential = file.potential.emplace<glass::EmbeddedAtom>(
      style == "eam" ? read_element_files(file.tables)
                     : read_alloy_file(file.tables[0], style == "eam/fs"));

  std::vector<std::size_t>& elements = potential.element_of_type;
  const bool has_elements = object.has("elements");
  if (has_elements) {
    for (const JsonValue& item : object.at("elements").items(particles::max_cutoff_types)) {
      elements.push_back(place_of_element(item, file));
      echo["elements"].push_back(potential.elements[elements.back()].name);
    }
    if (elements.empty()) object.at("elements").fail("the list is empty");
  } else {
    while (elements.size() < potential.elements.size()) elements.push_back(elements.size());
  }
  // The order of the elements in one file says nothing of a simulation's types.
  const bool is_numbered = has_elements || has_list || elements.size() == 1;
  for (std::int32_t type = 1; type <= std::ssize(elements); ++type) {
    if (is_numbered) file.type_codes[std::to_string(type)] = type;
    file.type_codes.emplace(potential.elements[elements[type - 1]].name, type);
  }
  return file;
}

std::string eam_style_of(const std::filesystem::path& path) {
  const std::string extension = plain_extension(path);
  if (extension == ".eam") return "eam";
  if (extension == ".fs") return "eam/fs";
  return extension == ".alloy" || extension == ".setfl" ? "eam/alloy" : "";
}

}  // namespace amorpha::io
