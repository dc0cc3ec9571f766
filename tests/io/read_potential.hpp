#pragma once

// What must hold for any bytes at all, read as a potential or as one of its tables.

#include <amorpha/io/potential_file.hpp>

#include "io/read_everything.hpp"

namespace amorpha::testing {

/// Returns false if the text is refused in the proper way. It may name no file but `table`.
/// @throws std::logic_error if a promise is broken.
inline bool read_any_potential(std::string_view json, const std::string& table = "potential") {
  io::PotentialFile file;
  try {
    file = io::parse_potential(json, "potential");
  } catch (const FormatError& error) {
    const std::string_view message = error.what();
    insist(message.starts_with("potential:") || message.starts_with(table + ":"),
           "a refusal starts with the name");
    return false;
  }
  glass::validate(file.potential);
  insist(io::parse_potential(file.json, "echo").json == file.json, "its echo reads the same");
  return true;
}

inline bool read_any_pair_table(const std::string& path, std::string_view keyword) {
  return read_any_potential(concat(R"({"style": "table", "pairs": [{"types": [1, 1], "file": ")",
                                   path, R"(", "keyword": ")", keyword, R"("}]})"),
                            path);
}

inline bool read_any_eam_file(const std::string& path, std::string_view style) {
  return read_any_potential(concat(R"({"style": ")", style, R"(", "file": ")", path, R"("})"),
                            path);
}

}  // namespace amorpha::testing
