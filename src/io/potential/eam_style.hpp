#pragma once

// The JSON of the styles eam, eam/alloy and eam/fs.

#include <amorpha/io/potential_file.hpp>

#include "io/potential/json_input.hpp"

namespace amorpha::io {

/// Adds what it has read to `echo`. @throws FileError or FormatError.
[[nodiscard]] PotentialFile read_eam_style(const JsonValue& object, const std::string& style,
                                           const std::filesystem::path& folder,
                                           nlohmann::ordered_json& echo);

/// That of a file which is named as LAMMPS's are, such as Cu.eam.alloy; else it is empty.
[[nodiscard]] std::string eam_style_of(const std::filesystem::path& path);

}  // namespace amorpha::io
