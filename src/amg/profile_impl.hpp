#pragma once

// What kind of matrix one is, and how it compares with an earlier one.

#include "amg/diagonal_impl.hpp"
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

/// Means over a sample of the rows, in the scaled matrix. A coupling is positive if it has the sign
/// of the diagonal.
struct Character {
  double reciprocity =
      0.0;                ///< Σⱼ aᵢⱼ aⱼᵢ / Σⱼ aᵢⱼ²: 1 for diffusion, and 0 or less for convection.
  double positive = 0.0;  ///< The share of the couplings' sizes that the positive ones have.
  double stretched =
      0.0;  ///< 1 for a row that has both a large positive and a larger negative one.

  [[nodiscard]] AMORPHA_HD Character merged(const Character& other) const {
    return {reciprocity + other.reciprocity, positive + other.positive,
            stretched + other.stretched};
  }
};

template <class Backend>
struct ProfileKernels {
  static Array<RowProfile, 1> profile(Backend backend, const Matrix& matrix, const Survey& survey);
  static Drift drift(Backend backend, const Array<RowProfile, 1>& before,
                     const Array<RowProfile, 1>& after);
  /// `a` with zeros where only `wider` has entries; null if it has one that `wider` lacks.
  static SharedMatrix on_pattern_of(Backend backend, const Matrix& wider, const SharedMatrix& a);
  /// Of a matrix without blocks.
  static Character character(Backend backend, const Matrix& matrix, const Survey& survey,
                             Scaling scaling);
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

template <class Backend>
Character ProfileKernels<Backend>::character(Backend backend, const Matrix& matrix,
                                             const Survey& survey, Scaling scaling) {
  constexpr Index samples = 4096;
  constexpr Node most_entries = 256;
  constexpr double large = 0.15;  // Bilinear elements of 1:3 have 0.175, and of 1:2 have 0.1.
  const Blocks a = blocks_of(matrix);
  const double* scales = survey.free_scales();
  const double* diagonal = survey.diagonal.data();
  const auto of_row = [=] AMORPHA_HD(Index sample) -> Character {
    const Index node = scrambled(sample + 1) % a.rows.count;
    const auto scaled = [&](Index row, Index column, Index entry) {
      if (entry < 0 || row == column) return 0.0;
      return a.values[entry] *
             std::copysign(raised(scales[row], row_power(scaling)), diagonal[row]) *
             raised(scales[column], column_power(scaling));
    };
    double products = 0.0;
    double squares = 0.0;
    double positive = 0.0;
    double size = 0.0;
    Range<double> range;
    const Node end = a.rows.begin(node) + Least{}(a.rows.length(node), Node{most_entries});
    for (Node entry = a.rows.begin(node); entry < end; ++entry) {
      const Node other = a.rows.columns[entry];
      const double there = scaled(node, other, entry);
      const double back = scaled(other, node, a.rows.find(other, node));
      products += there * back;
      squares += 0.5 * (there * there + back * back);
      positive += larger(there, 0.0);
      size += std::abs(there);
      range = Merge{}(range, {there, there});
    }
    constexpr double weight = 1.0 / samples;
    if (!(size > 0.0 && squares > 0.0 && std::isfinite(squares))) return {weight, 0.0, 0.0};
    return {weight * products / squares, weight * positive / size,
            range.high > large && -range.low > range.high ? weight : 0.0};
  };
  return reduce(backend, samples, Character{}, of_row, Merge{});
}

}  // namespace amorpha::amg
