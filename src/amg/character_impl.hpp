#pragma once

// What the rows of a matrix say of the equation behind it. All is measured in the scaled matrix,
// where a block counts by its trace, and a coupling is positive if it has the sign of the diagonal.

#include "amg/diagonal_impl.hpp"
#include "amg/survey_impl.hpp"

namespace amorpha::amg {

/// Means over a sample of the rows.
struct Character {
  double reciprocity = 0.0;  ///< Σⱼ aᵢⱼ aⱼᵢ / Σⱼ aᵢⱼ²: 1 for diffusion, 0 or less for convection.
  double positive = 0.0;     ///< The share of the couplings' sizes that the positive ones have.
  double stretched = 0.0;    ///< 1 for a row of stretched elements, and else 0.
  double jumps = 0.0;  ///< 1 for a row beside one, no hub, whose diagonal is of a far other size.

  [[nodiscard]] AMORPHA_HD Character merged(const Character& other) const {
    return {reciprocity + other.reciprocity, positive + other.positive, stretched + other.stretched,
            jumps + other.jumps};
  }
};

template <class Backend>
struct CharacterKernels {
  static Character character(Backend backend, const Matrix& matrix, const Survey& survey,
                             Scaling scaling);
  /// The solution of a trial: fixed, positive noise in the unknowns' units. It is far louder on
  /// stretched elements, so that a thin layer of them shows.
  static void write_trial(Backend backend, const Matrix& matrix, const Survey& survey,
                          Scaling scaling, double* vector);
};

namespace characterizing {

struct ScaledMatrix {
  Blocks a;
  const double* scales;
  const double* diagonal;
  Scaling scaling;

  /// 0 on the diagonal, and for an entry of −1.
  [[nodiscard]] AMORPHA_HD double at(Index row, Index column, Index entry) const {
    if (entry < 0) return 0.0;
    return trace_of(a, entry) *
           std::copysign(raised(scales[row * a.height], row_power(scaling)),
                         diagonal[row * a.height]) *
           raised(scales[column * a.height], column_power(scaling)) *
           static_cast<int>(row != column);
  }

  /// Across a stretched element, the mass matrix of the other direction gives a large positive
  /// coupling on either side. An obtuse triangle gives only one.
  [[nodiscard]] AMORPHA_HD bool is_stretched(Index row) const {
    constexpr double large = 0.15;  // Bilinear elements of 1:3 have 0.175, and of 1:2 have 0.1.
    Range<double> range;
    int large_ones = 0;
    for (Node entry = a.rows.begin(row); entry < a.rows.end(row); ++entry) {
      const double coupling = at(row, a.rows.columns[entry], entry);
      range = Merge{}(range, {coupling, coupling});
      large_ones += static_cast<int>(coupling > large);
    }
    return large_ones >= 2 && -range.low > range.high;
  }
};

}  // namespace characterizing

template <class Backend>
Character CharacterKernels<Backend>::character(Backend backend, const Matrix& matrix,
                                               const Survey& survey, Scaling scaling) {
  constexpr Index samples = 4096;
  const characterizing::ScaledMatrix scaled{blocks_of(matrix), survey.free_scales(),
                                            survey.diagonal.data(), scaling};
  const auto of_row = [=] AMORPHA_HD(Index sample) -> Character {
    constexpr double weight = 1.0 / samples;
    constexpr Node longest_row = 1024;
    const Rows rows = scaled.a.rows;
    const Index node = scrambled(sample + 1) % rows.count;
    if (rows.length(node) > longest_row) return {weight, 0.0, 0.0};
    double products = 0.0;
    double squares = 0.0;
    double positive = 0.0;
    double size = 0.0;
    bool jumps = false;
    for (Node entry = rows.begin(node); entry < rows.end(node); ++entry) {
      const Node other = rows.columns[entry];
      const double there = scaled.at(node, other, entry);
      const double back = scaled.at(other, node, rows.find(other, node));
      products += there * back;
      squares += 0.5 * (there * there + back * back);
      positive += larger(there, 0.0);
      size += std::abs(there);
      constexpr double far = 1e3;
      constexpr Node hub = 100;
      const double ratio = std::abs(scaled.diagonal[other * scaled.a.height] /
                                    scaled.diagonal[node * scaled.a.height]);
      jumps |= there != 0.0 && (ratio > far || ratio * far < 1.0) && rows.length(other) < hub;
    }
    if (!(size > 0.0 && squares > 0.0 && std::isfinite(squares))) return {weight, 0.0, 0.0};
    return {weight * products / squares, weight * positive / size,
            scaled.is_stretched(node) ? weight : 0.0, jumps ? weight : 0.0};
  };
  return reduce(backend, samples, Character{}, of_row, Merge{});
}

template <class Backend>
void CharacterKernels<Backend>::write_trial(Backend backend, const Matrix& matrix,
                                            const Survey& survey, Scaling scaling, double* vector) {
  const characterizing::ScaledMatrix scaled{blocks_of(matrix), survey.free_scales(),
                                            survey.diagonal.data(), scaling};
  const bool may_be_stretched = survey.sign != 0.0 || survey.is_complex_symmetric;
  for_each(backend, survey.scales.size(), [=] AMORPHA_HD(Index line) {
    constexpr double loud = 64.0;
    const double size =
        may_be_stretched && scaled.is_stretched(line / scaled.a.height) ? loud : 1.0;
    vector[line] =
        size * scrambled(line + 1) * 0x1p-31 * raised(scaled.scales[line], column_power(scaling));
  });
}

}  // namespace amorpha::amg
