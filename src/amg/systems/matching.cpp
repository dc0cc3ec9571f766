#include "amg/systems/matching.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace amorpha::amg {
namespace {

class Matcher {
 public:
  explicit Matcher(const HostColumns& a)
      : a_(a),
        size_(static_cast<int>(a.offsets.size()) - 1),
        column_of_(size_, -1),
        row_of_(size_, -1) {}

  std::vector<int> run() && {
    // The diagonal goes first while it is large enough, as it keeps a symmetric pattern.
    take_free_pairs(0.1, true);
    for (const double least : {0.4, 0.2, 0.1}) take_free_pairs(least, false);
    for (const double least : {0.05, 1e-3, 0.0}) augment(least);
    int column = 0;
    for (int row = 0; row < size_; ++row) {
      if (column_of_[row] >= 0) continue;
      while (row_of_[column] >= 0) ++column;
      pair(row, column);
    }
    return std::move(column_of_);
  }

 private:
  void pair(int row, int column) {
    column_of_[row] = column;
    row_of_[column] = row;
  }

  void take_free_pairs(double least, bool on_diagonal) {
    for (int column = 0; column < size_; ++column) {
      for (int k = a_.offsets[column]; k < a_.offsets[column + 1] && row_of_[column] < 0; ++k) {
        const int row = a_.rows[k];
        if (column_of_[row] < 0 && std::abs(a_.values[k]) > least &&
            (!on_diagonal || row == column)) {
          pair(row, column);
        }
      }
    }
  }

  /// From each free column, searches breadth first for a path to a free row along numbers above
  /// `least`, and exchanges the pairs on it.
  void augment(double least) {
    std::int64_t steps_left = 50 * std::ssize(a_.rows);
    std::vector<int> came_from(size_, -1);  // Rows of a failed search keep it: they lead nowhere.
    std::vector<int> reached;
    for (int start = 0; start < size_ && steps_left > 0; ++start) {
      if (row_of_[start] >= 0) continue;
      reached.clear();
      int free_row = -1;
      for (std::size_t next = 0; next <= reached.size() && free_row < 0; ++next) {
        const int column = next == 0 ? start : column_of_[reached[next - 1]];
        for (int k = a_.offsets[column]; k < a_.offsets[column + 1] && free_row < 0; ++k) {
          const int row = a_.rows[k];
          --steps_left;
          if (came_from[row] >= 0 || !(std::abs(a_.values[k]) > least)) continue;
          came_from[row] = column;
          reached.push_back(row);
          if (column_of_[row] < 0) free_row = row;
        }
      }
      if (free_row < 0) continue;
      for (int row = free_row; row >= 0;) {
        const int displaced = row_of_[came_from[row]];
        pair(row, came_from[row]);
        row = displaced;
      }
      for (const int row : reached) came_from[row] = -1;
    }
  }

  const HostColumns& a_;
  int size_;
  std::vector<int> column_of_;
  std::vector<int> row_of_;
};

}  // namespace

std::vector<int> matched_columns(const HostColumns& a) { return Matcher(a).run(); }

}  // namespace amorpha::amg
