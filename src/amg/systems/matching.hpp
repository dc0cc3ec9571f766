#pragma once

#include <span>
#include <vector>

namespace amorpha::amg {

/// A square matrix in compressed columns, on the host.
struct HostColumns {
  std::span<const int> offsets;
  std::span<const int> rows;
  std::span<const double> values;
};

/// Gives each row a column of its own, so that most of these pairs hold large numbers of an
/// equilibrated matrix. They hold nonzeros if that is possible, and quick to find.
[[nodiscard]] std::vector<int> matched_columns(const HostColumns& a);

}  // namespace amorpha::amg
