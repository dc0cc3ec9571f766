#pragma once

// Potentials as JSON, which may name LAMMPS's files. docs/potentials.md gives the format.

#include <amorpha/glass/potential.hpp>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha::io {

inline constexpr Index max_potential_bytes = Index{16} << 20;
inline constexpr Index max_potential_pairs = 10'000;  ///< Also of the sections in a table's file.
inline constexpr Index max_pair_table_bytes = Index{256} << 20;
inline constexpr Index max_pair_table_rows = 4'000'000;  ///< Of all pairs together.

/// A potential as it was read, with the names of its types.
struct PotentialFile {
  glass::Potential potential;
  /// If any type is given as a label, such as "Cu", each of the potential's types is a place in
  /// this list. Otherwise it is empty, and they are the file's own numbers.
  std::vector<std::string> type_names;
  std::string json;  ///< The potential's object, with its keys in their usual spelling.
  std::vector<std::filesystem::path> tables;  ///< The files that it names.
  /// The potential's type for each that a frame may have: numbers as text, labels and elements.
  std::map<std::string, std::int32_t> type_codes;

  /// The potential's type for one of `type_codes`.
  /// @throws InvalidArgument, which lists the types, for any other.
  [[nodiscard]] std::int32_t code_of(const std::string& type) const;
};

/// Reads a potential from JSON: the object itself, or one that has it under the key "potential".
/// Tables are looked for beside the file. A name that ends in .eam, .alloy, .setfl or .fs is itself
/// LAMMPS's file.
///
/// @throws FileError, or FormatError with the place and the cause.
[[nodiscard]] PotentialFile read_potential(const std::filesystem::path& path);

/// As read_potential(), from text. `name` stands for it in messages, and tables are looked for in
/// `folder`.
[[nodiscard]] PotentialFile parse_potential(std::string_view json, const std::string& name,
                                            const std::filesystem::path& folder = {});

}  // namespace amorpha::io
