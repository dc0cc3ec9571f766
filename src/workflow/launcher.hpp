#pragma once

#include <optional>
#include <string>

namespace amorpha::workflow {

/// What the environment tells of the launcher that started this process. Some launchers give the
/// number of processes. Others give only the rank, and leave the number to MPI.
struct Launch {
  std::optional<int> size;
  std::optional<int> rank;

  [[nodiscard]] bool may_have_others() const { return size ? *size > 1 : rank.has_value(); }
  [[nodiscard]] bool has_others() const { return size ? *size > 1 : rank > 0; }

  /// Such as "a launcher started 4 processes".
  [[nodiscard]] std::string describe() const;
};

[[nodiscard]] Launch find_launch();

}  // namespace amorpha::workflow
