#pragma once

// A fine node's value as a weighted sum of a few coarse ones. The weights start as extended
// interpolation (Li, Sjögreen and Yang, SIAM J. Sci. Comput. 43, S540, 2021). Jacobi steps on the
// fine nodes then bring them nearer to the ideal −A_ff⁻¹ A_fc. From the transpose, the same gives
// an approximate ideal restriction, which is what convection needs (Manteuffel, Ruge and
// Southworth, SIAM J. Sci. Comput. 40, A4105, 2018).

#include "amg/classical/splitting_impl.hpp"
#include "core/team.hpp"

namespace amorpha::amg {

inline constexpr int usual_weights = 4;
inline constexpr int most_weights = 6;

/// One row of the interpolation, in a cache line. Past `count`, it repeats a column with zeros.
struct alignas(16) Weights {
  std::array<Node, most_weights> columns;
  std::array<float, most_weights> values;
  /// 1 less the sum that the weights are to have. It is kept apart from them and in float64, so
  /// that a null vector stays exact.
  double shortfall;
  int count;
};

/// Which of a row's weights are kept.
struct Truncation {
  int most;
  float least_share;  ///< Of the largest.
};

template <class Backend>
struct InterpolationKernels {
  static Array<Weights, 1> extended(Backend backend, const Couplings& couplings,
                                    const Splitting& splitting);
  /// One damped Jacobi step.
  static Array<Weights, 1> relaxed(Backend backend, const Couplings& couplings,
                                   const Splitting& splitting, const Array<Weights, 1>& weights);
  /// The prolongator, which takes the constant to the candidate.
  static Matrix to_matrix(Backend backend, const Array<Weights, 1>& weights, Index columns,
                          const double* candidate);
  /// See elimination.hpp. Any blocks are diagonal.
  static Array<double, 1> coarse_masses(Backend backend, const Matrix& r, const Matrix& p,
                                        const double* masses);
};

namespace interpolating {

/// Sums one row's terms by column, in a hash table. Once that is full, it takes no further column.
class Terms {
 public:
  AMORPHA_HD Terms() {
    for (Node& column : columns_) column = -1;
  }

  AMORPHA_HD void add(Node column, float term) {
    unsigned slot = static_cast<unsigned>(column) * 0x9E3779B1U >> (32 - slot_bits);
    // Above 0 only if the slot is taken, and by another column.
    for (int probes = 0; (columns_[slot] ^ column) > 0; slot = (slot + 1) % slots) [[unlikely]] {
      if (++probes == slots) return;
    }
    columns_[slot] = column;
    sums_[slot] += term;
    taken_ |= std::uint64_t{1} << slot;
  }

  AMORPHA_HD void add(const Weights& row, float factor) {
    if (row.count == 0) return;
    for (int k = 0; k < usual_weights; ++k) add(row.columns[k], factor * row.values[k]);
    for (int k = usual_weights; k < row.count; ++k) add(row.columns[k], factor * row.values[k]);
  }

  /// The terms that are kept take up what the others add to the sum, each by its size.
  [[nodiscard]] AMORPHA_HD Weights largest(Truncation truncation, double shortfall) {
    float top = 0.0F;
    for (std::uint64_t rest = taken_; rest != 0; rest &= rest - 1) {
      top = Greatest{}(top, std::abs(sums_[lowest_bit(rest)]));
    }
    int kept = 0;
    for (std::uint64_t rest = taken_; rest != 0; rest &= rest - 1) {
      const float sum = sums_[lowest_bit(rest)];
      columns_[kept] = columns_[lowest_bit(rest)];
      sums_[kept] = sum;
      kept += static_cast<int>(std::abs(sum) > truncation.least_share * top);
    }
    for (; kept > truncation.most; --kept) {
      int least = 0;
      for (int k = 1; k < kept; ++k)
        least = std::abs(sums_[k]) < std::abs(sums_[least]) ? k : least;
      columns_[least] = columns_[kept - 1];
      sums_[least] = sums_[kept - 1];
    }
    Weights row{{}, {}, kept == 0 ? 1.0 : shortfall, kept};
    auto missing = static_cast<float>(1.0 - shortfall);
    float size = 0.0F;
    for (int k = 0; k < most_weights; ++k) {
      row.columns[k] = columns_[k < kept ? k : 0];
      row.values[k] = sums_[k] * static_cast<float>(k < kept);
      missing -= row.values[k];
      size += std::abs(row.values[k]);
    }
    const float share = size > 0.0F ? missing / size : 0.0F;
    for (float& value : row.values) value += share * std::abs(value);
    return row;
  }

 private:
  static constexpr int slot_bits = 6;
  static constexpr int slots = 1 << slot_bits;

  std::array<Node, slots> columns_;
  std::array<float, slots> sums_{};
  std::uint64_t taken_ = 0;
};

AMORPHA_HD inline Weights itself(Node number) {
  Weights row{{}, {1.0F}, 0.0, 1};
  for (Node& column : row.columns) column = number;
  return row;
}

/// Passes the pull of a fine neighbour on to the coarse nodes on which that depends, and gives how
/// much of it arrives. The share that would return to `node` does not.
AMORPHA_HD inline float pass_on(const Floats& strong, const Node* numbers, Index node,
                                Index neighbor, float pull, Terms& terms) {
  const Node begin = strong.rows.begin(neighbor);
  const Node end = strong.rows.end(neighbor);
  if (end - begin > longest_paired_row) return 0.0F;
  float onward = 0.0F;
  float back = 0.0F;
  for (Node entry = begin; entry < end; ++entry) {
    const Node other = strong.rows.columns[entry];
    onward += strong.values[entry] * static_cast<float>(numbers[other] >= 0);
    back += strong.values[entry] * static_cast<float>(other == node);
  }
  if (onward == 0.0F) return 0.0F;
  const float factor = pull / (onward + back);
  for (Node entry = begin; entry < end; ++entry) {
    const Node number = numbers[strong.rows.columns[entry]];
    if (number >= 0) terms.add(number, factor * strong.values[entry]);
  }
  return factor * onward;
}

}  // namespace interpolating

template <class Backend>
Array<Weights, 1> InterpolationKernels<Backend>::extended(Backend backend,
                                                          const Couplings& couplings,
                                                          const Splitting& splitting) {
  const Floats strong = floats_of(couplings.strong);
  const double* excess = couplings.excess.data();
  const Node* numbers = splitting.numbers.data();
  Array<Weights, 1> result(backend.exec, {strong.rows.count});
  Weights* rows = result.data();
  const auto interpolate = [=] AMORPHA_HD(Index node) -> Weights {
    if (numbers[node] >= 0) return interpolating::itself(numbers[node]);
    interpolating::Terms terms;
    float total = 0.0F;
    for (Node entry = strong.rows.begin(node); entry < strong.rows.end(node); ++entry) {
      const Node other = strong.rows.columns[entry];
      const float pull = strong.values[entry];
      if (numbers[other] >= 0) terms.add(numbers[other], pull);
      total += numbers[other] >= 0
                   ? pull
                   : interpolating::pass_on(strong, numbers, node, other, pull, terms);
    }
    if (total == 0.0F) return {{}, {}, 1.0, 0};
    // Weak couplings move to the diagonal, which a negative row sum must not use up.
    const double rest = larger(excess[node], -0.25 * total);
    Weights row = terms.largest({usual_weights, 0.1F}, 1.0 - total);
    row.shortfall = rest / (total + rest);
    for (float& value : row.values) value /= static_cast<float>(total + rest);
    return row;
  };
  for_each(backend, result.size(), [=] AMORPHA_HD(Index node) { rows[node] = interpolate(node); });
  return result;
}

template <class Backend>
Array<Weights, 1> InterpolationKernels<Backend>::relaxed(Backend backend,
                                                         const Couplings& couplings,
                                                         const Splitting& splitting,
                                                         const Array<Weights, 1>& weights) {
  const Floats n = floats_of(couplings.normalized);
  const double* excess = couplings.excess.data();
  const Node* numbers = splitting.numbers.data();
  const Weights* before = weights.data();
  Array<Weights, 1> result(backend.exec, weights.shape());
  Weights* after = result.data();
  const auto relax = [=] AMORPHA_HD(Index node) -> Weights {
    constexpr float damping = 0.7F;
    constexpr float least_coupling = 0.01F;
    if (numbers[node] >= 0) return before[node];
    const Node begin = n.rows.begin(node);
    const Node end = n.rows.end(node);
    float size = 0.0F;
    for (Node entry = begin; entry < end; ++entry) {
      size += std::abs(n.values[entry]);
    }
    if (size == 0.0F) return before[node];
    const float step = damping / Greatest{}(1.0F, 0.5F * size);
    interpolating::Terms terms;
    double shortfall = step * excess[node];
    shortfall += (1.0 - step) * before[node].shortfall;
    terms.add(before[node], 1.0F - step);
    for (Node entry = begin; entry < end; ++entry) {
      const Weights& row = before[n.rows.columns[entry]];
      const float factor = -step * n.values[entry];
      shortfall += factor * row.shortfall;
      if (std::abs(factor) > least_coupling) terms.add(row, factor);
    }
    return terms.largest({most_weights, 0.04F}, shortfall);
  };
  for_each(backend, result.size(), [=] AMORPHA_HD(Index node) { after[node] = relax(node); });
  return result;
}

template <class Backend>
Matrix InterpolationKernels<Backend>::to_matrix(Backend backend, const Array<Weights, 1>& weights,
                                                Index columns, const double* candidate) {
  const Index nodes = weights.size();
  const Weights* rows = weights.data();
  Array<Node, 1> offset_array(backend.exec, {nodes + 1});
  Node* offsets = offset_array.data();
  for_each(backend, nodes, [=] AMORPHA_HD(Index node) { offsets[node] = rows[node].count; });
  const Index entries = sparse::scan_lengths(backend, offset_array);
  Array<Node, 1> column_array(backend.exec, {entries});
  Array<double, 1> value_array(backend.exec, {entries});
  Node* to_columns = column_array.data();
  double* values = value_array.data();
  for_each(backend, nodes, [=] AMORPHA_HD(Index node) {
    const Weights& row = rows[node];
    double missing = 1.0 - row.shortfall;
    for (int k = 0; k < row.count; ++k) missing -= row.values[k];
    for (int k = 0; k < row.count; ++k) {
      Node entry = offsets[node];
      for (int other = 0; other < row.count; ++other) {
        entry += static_cast<Node>(row.columns[other] < row.columns[k]);
      }
      to_columns[entry] = row.columns[k];
      values[entry] = candidate[node] * (row.values[k] + (k == 0 ? missing : 0.0));
    }
  });
  return {sparse::make_pattern(backend.exec, {nodes, columns}, std::move(offset_array),
                               std::move(column_array)),
          {1, 1},
          std::move(value_array)};
}

template <class Backend>
Array<double, 1> InterpolationKernels<Backend>::coarse_masses(Backend backend, const Matrix& r,
                                                              const Matrix& p,
                                                              const double* masses) {
  const Blocks left = blocks_of(r);
  const Blocks right = blocks_of(p);
  Array<double, 1> result(backend.exec, {r.shape().rows});
  double* coarse = result.data();
  const int size = left.height;
  for_each(backend, result.size(), [=] AMORPHA_HD(Index line) {
    const Node node = static_cast<Node>(line) / size;
    const int row = static_cast<Node>(line) % size;
    double mass = 0.0;
    for (Node entry = left.rows.begin(node); entry < left.rows.end(node); ++entry) {
      const Index fine = left.rows.columns[entry];
      double weight = 0.0;
      for (Node k = right.rows.begin(fine); k < right.rows.end(fine); ++k) {
        weight +=
            right.block(k)[row * (size + 1)] * static_cast<int>(right.rows.columns[k] == node);
      }
      mass += std::abs(left.block(entry)[row * (size + 1)] * weight) * masses[fine * size + row];
    }
    coarse[line] = mass;
  });
  return result;
}

}  // namespace amorpha::amg
