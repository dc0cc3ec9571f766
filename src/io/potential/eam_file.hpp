#pragma once

// The files of LAMMPS's pair styles eam (DYNAMO's funcfl), eam/alloy (setfl) and eam/fs.

#include <amorpha/glass/potential.hpp>
#include <filesystem>

namespace amorpha::io {

// The results lack EmbeddedAtom::element_of_type. Both functions throw FileError or FormatError.

/// For eam/fs, each element has a density for each.
[[nodiscard]] glass::EmbeddedAtom read_alloy_file(const std::filesystem::path& path,
                                                  bool is_finnis_sinclair);

/// An element for each file, mixed as LAMMPS mixes them.
[[nodiscard]] glass::EmbeddedAtom read_element_files(
    const std::vector<std::filesystem::path>& paths);

}  // namespace amorpha::io
