#pragma once

// How a matrix compares with an earlier one.

#include "amg/input.hpp"
#include "amg/survey_impl.hpp"

namespace amorpha::amg {

/// What a coarsening depends on in one row, in two numbers that no factor on the matrix changes.
struct RowProfile {
  float anchor;  ///< |Σⱼ aᵢⱼ / aᵢᵢ|: how firmly the row is tied to zero.
  float blend;   ///< The mean of a hash of the columns, weighted by the sizes of the couplings.
};

/// Counts of rows.
struct Drift {
  Index loosened = 0;  ///< Their anchor has fallen to a fraction.
  Index shifted = 0;   ///< Their couplings have changed in proportion.

  [[nodiscard]] AMORPHA_HD Drift merged(const Drift& other) const {
    return {loosened + other.loosened, shifted + other.shifted};
  }
};

template <class Backend>
struct ProfileKernels {
  static Array<RowProfile, 1> profile(Backend backend, const Matrix& matrix, const Survey& survey);
  static Drift drift(Backend backend, const Array<RowProfile, 1>& before,
                     const Array<RowProfile, 1>& after);
  /// `a` with zeros where only `wider` has entries; null if it has one that `wider` lacks.
  static SharedMatrix on_pattern_of(Backend backend, const Matrix& wider, const SharedMatrix& a);
};

template <class Backend>
Array<RowProfile, 1> ProfileKernels<Backend>::profile(Backend backend, const Matrix& matrix,
                                                      const Survey& survey) {
  Array<RowProfile, 1> result(backend.exec, {matrix.shape().rows});
  RowProfile* rows = result.data();
  const double* diagonal = survey.diagonal.data();
  const auto measure = [=] AMORPHA_HD(Blocks a, Index item) {
    const auto line = static_cast<Node>(item);
    const Node node = line / a.height;
    const int first = line % a.height * a.width;
    double sum = 0.0;
    double size = 0.0;
    double blend = 0.0;
    for (Node entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
      const Node other = a.rows.columns[entry];
      double coupling = 0.0;
      for (int c = 0; c < a.width; ++c) {
        sum += a.block(entry)[first + c];
        coupling += other == node ? 0.0 : std::abs(a.block(entry)[first + c]);
      }
      size += coupling;
      blend += coupling * ((static_cast<unsigned>(entry) * 0x9E3779B1U >> 8) * 0x1p-24);
    }
    rows[line] = {static_cast<float>(Least{}(std::abs(sum / diagonal[line]), 1.0)),
                  size > 0.0 ? static_cast<float>(blend / size) : 0.0F};
  };
  for_each(backend, result.size(), specialized(matrix, measure));
  return result;
}

template <class Backend>
Drift ProfileKernels<Backend>::drift(Backend backend, const Array<RowProfile, 1>& before,
                                     const Array<RowProfile, 1>& after) {
  const RowProfile* old_rows = before.data();
  const RowProfile* new_rows = after.data();
  const auto compare = [=] AMORPHA_HD(Index line) -> Drift {
    constexpr float negligible = 1e-4F;
    constexpr float widest_fall = 8.0F;
    constexpr float widest_shift = 0.1F;
    return {old_rows[line].anchor > widest_fall * new_rows[line].anchor + negligible ? 1 : 0,
            std::abs(old_rows[line].blend - new_rows[line].blend) > widest_shift ? 1 : 0};
  };
  return reduce(backend, before.size(), Drift{}, compare, Merge{});
}

template <class Backend>
SharedMatrix ProfileKernels<Backend>::on_pattern_of(Backend backend, const Matrix& wider,
                                                    const SharedMatrix& a) {
  if (wider.pattern() == a->pattern()) return a;
  if (wider.entries() < a->entries()) return nullptr;
  const Rows rows = blocks_of(wider).rows;
  const Blocks given = blocks_of(*a);
  if (wider.entries() == a->entries()) {
    const Index differing = find_first(backend, a->entries(), [=] AMORPHA_HD(Index k) {
      return rows.columns[k] != given.rows.columns[k] ||
             (k < rows.count && rows.offsets[k] != given.rows.offsets[k]);
    });
    return differing == a->entries() ? a : nullptr;
  }
  Matrix result = unfilled<double>(backend.exec, wider.pattern(), wider.block());
  double* values = result.values().data();
  const auto spread = [=] AMORPHA_HD(Index node) -> Index {
    Node next = given.rows.begin(node);
    for (Node entry = rows.begin(node); entry < rows.end(node); ++entry) {
      const bool has =
          next < given.rows.end(node) && given.rows.columns[next] == rows.columns[entry];
      for (Index k = 0; k < given.area(); ++k) {
        values[entry * given.area() + k] = has ? given.block(next)[k] : 0.0;
      }
      next += has ? 1 : 0;
    }
    return given.rows.end(node) - next;
  };
  if (reduce(backend, rows.count, Index{0}, spread, Sum{}) > 0) return nullptr;
  return std::make_shared<Matrix>(std::move(result));
}

}  // namespace amorpha::amg
