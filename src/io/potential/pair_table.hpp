#pragma once

// The files of LAMMPS's pair_style table.

#include <amorpha/glass/potential.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace amorpha::io {

class PairTableFile {
 public:
  struct Section {
    std::string keyword;
    std::string place;  ///< "path:line" of its parameters.
    glass::Tabulated::Pair table = {};
    std::string refusal = {};  ///< Why it cannot be used, which matters only if it is asked for.
  };

  /// @throws FileError or FormatError.
  explicit PairTableFile(const std::filesystem::path& path);

  /// Without a keyword, the only section. The table's types and cutoff are left to the caller.
  /// @throws FormatError
  [[nodiscard]] const Section& section(const std::optional<std::string>& keyword) const;

 private:
  [[nodiscard]] std::string keywords() const;

  std::string path_;
  std::vector<Section> sections_;
};

}  // namespace amorpha::io
