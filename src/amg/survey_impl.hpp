#pragma once

// Checks the user's matrix, and finds what decides the method.

#include "amg/blocks.hpp"
#include "amg/krylov_system.hpp"
#include "amg/symmetry_impl.hpp"

namespace amorpha::amg {

/// In `scales`, `sizes` and `row_sizes`, a row with a zero diagonal counts as if its absolute sum
/// were on the diagonal, and an empty row as if 1 were.
struct Survey {
  Array<double, 1> diagonal;
  /// 1 / √|aᵢᵢ|, or 0 on a Dirichlet row: one whose other numbers vanish beside its diagonal.
  Array<double, 1> scales;
  Index dirichlet_rows = 0;
  Range<double> sizes;  ///< Of the diagonal.
  /// ±1 if the other rows are symmetric and have this sign on the diagonal, else 0.
  double sign = 0.0;
  /// Σⱼ |aᵢⱼ| for each row; empty if all are within a factor of `balance_slack`.
  Array<double, 1> row_sizes;
  /// From the softest to the stiffest coefficient: Σⱼ |aᵢⱼ| off the diagonal, or a smaller |aᵢᵢ|.
  /// Dirichlet rows and penalties on the diagonal do not count.
  Range<double> couplings;
  /// It is not symmetric, but would be with its odd rows negated, as K + iωM in blocks of 2 × 2 is.
  bool is_complex_symmetric = false;
  /// As `scales`, but also 0 on penalty rows; empty if there can be none.
  Array<double, 1> penalized_scales = {};

  /// 0 on the rows that the smoother alone solves, so that no coarse correction is to touch them.
  [[nodiscard]] const double* free_scales() const {
    return penalized_scales.empty() ? scales.data() : penalized_scales.data();
  }
};

template <class Backend>
struct SurveyKernels {
  static Survey survey(Backend backend, const Matrix& a, std::string_view operation,
                       ZeroDiagonal zeros = ZeroDiagonal::refused);
  /// It checks as survey() does, but rows may be all zero.
  static Array<double, 1> coarsest_diagonal(Backend backend, const Matrix& a);
  static bool same_free_rows(Backend backend, const Survey& a, const Survey& b);
};

namespace surveying {

enum class Fault : std::uint8_t { not_finite, empty, zero_diagonal };

struct Tally {
  static constexpr Index faultless = std::numeric_limits<Index>::max();

  Index first_fault = faultless;  ///< 4 × line + fault
  Index dirichlet = 0;
  Index negative = 0;  ///< Among the other rows.
  Range<double> sizes;
  Range<double> row_sizes;
  Range<double> couplings;
  Index zero_diagonal = 0;
  Index empty = 0;
  double least_share = 1.0;  ///< Of the rest of a row to its diagonal, without Dirichlet rows.

  AMORPHA_HD void note(Index line, Fault fault) {
    first_fault = Least{}(first_fault, 4 * line + static_cast<Index>(fault));
  }
  void refuse_faults(std::string_view operation) const {
    if (first_fault == faultless) return;
    constexpr std::array faults{"holds NaN or infinity", "is empty or all zero",
                                "has a zero diagonal, by which multigrid would have to divide"};
    throw BadRow(operation, first_fault / 4, faults.at(first_fault % 4));
  }
  [[nodiscard]] AMORPHA_HD Tally merged(const Tally& other) const {
    return {Least{}(first_fault, other.first_fault),
            dirichlet + other.dirichlet,
            negative + other.negative,
            Merge{}(sizes, other.sizes),
            Merge{}(row_sizes, other.row_sizes),
            Merge{}(couplings, other.couplings),
            zero_diagonal + other.zero_diagonal,
            empty + other.empty,
            Least{}(least_share, other.least_share)};
  }
};

template <class Backend>
Tally tally_lines(Backend backend, const Matrix& matrix, bool allows_empty, bool allows_zero,
                  double* diagonal, double* scales) {
  const auto tally_node = [=] AMORPHA_HD(Blocks a, Index node) {
    Tally tally;
    for (int r = 0; r < a.height; ++r) {
      double own = 0.0;
      double others = 0.0;
      for (Node entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
        for (int c = 0; c < a.width; ++c) {
          const double value = a.block(entry)[r * a.width + c];
          const bool is_own = a.rows.columns[entry] == node && c == r;
          own = is_own ? value : own;
          others += is_own ? 0.0 : std::abs(value);
        }
      }
      const Index line = node * a.height + r;
      const double size = std::abs(own);
      if (!std::isfinite(size + others)) tally.note(line, Fault::not_finite);
      const bool is_empty = size + others == 0.0;
      diagonal[line] = own;
      if (size < std::numeric_limits<double>::min()) {
        if (!(is_empty ? allows_empty : allows_zero)) {
          tally.note(line, is_empty ? Fault::empty : Fault::zero_diagonal);
        }
        ++(is_empty ? tally.empty : tally.zero_diagonal);
        const double stand_in = is_empty ? 1.0 : size + others;
        tally.sizes = Merge{}(tally.sizes, {stand_in, stand_in});
        tally.row_sizes = Merge{}(tally.row_sizes, {stand_in, stand_in});
        scales[line] = 1.0 / std::sqrt(stand_in);
        continue;
      }
      const bool is_dirichlet = others <= 0x1p-53 * size;
      tally.dirichlet += is_dirichlet ? 1 : 0;
      tally.negative += !is_dirichlet && own < 0.0 ? 1 : 0;
      tally.sizes = Merge{}(tally.sizes, {size, size});
      tally.row_sizes = Merge{}(tally.row_sizes, {size + others, size + others});
      if (!is_dirichlet) {
        tally.couplings = Merge{}(tally.couplings, {Least{}(size, others), others});
        tally.least_share = Least{}(tally.least_share, others / size);
      }
      scales[line] = is_dirichlet ? 0.0 : 1.0 / std::sqrt(size);
    }
    return tally;
  };
  return reduce(backend, nodes_of(matrix), Tally{}, specialized(matrix, tally_node), Merge{});
}

template <class Backend>
Array<double, 1> absolute_row_sums(Backend backend, const Matrix& matrix) {
  Array<double, 1> result(backend.exec, {matrix.shape().rows});
  double* sums = result.data();
  const Blocks a = blocks_of(matrix);
  for_each(backend, result.size(), [=] AMORPHA_HD(Index line) {
    const Index node = line / a.height;
    const Index first = line % a.height * a.width;
    double sum = 0.0;
    for (Node entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
      for (int c = 0; c < a.width; ++c) sum += std::abs(a.block(entry)[first + c]);
    }
    sums[line] = sum > 0.0 ? sum : 1.0;
  });
  return result;
}

/// Beside a penalty on the diagonal, the rest of a row is at most this share.
inline constexpr double penalized_share = 0.02;

/// A row that is small only beside its own units, or only beside its neighbours', is no penalty
/// row.
template <class Backend>
Array<double, 1> without_penalized(Backend backend, const Matrix& matrix, const double* scales) {
  Array<double, 1> result(backend.exec, {matrix.shape().rows});
  double* kept = result.data();
  const Blocks a = blocks_of(matrix);
  for_each(backend, result.size(), [=] AMORPHA_HD(Index line) {
    const Index node = line / a.height;
    const Index first = line % a.height * a.width;
    const double own = scales[line];
    double plain = 0.0;
    double scaled = 0.0;
    for (Node entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
      for (int c = 0; c < a.width; ++c) {
        const Index column = Index{a.rows.columns[entry]} * a.width + c;
        const double size = column == line ? 0.0 : std::abs(a.block(entry)[first + c]) * own;
        plain += size * own;
        scaled += size * scales[column];
      }
    }
    kept[line] = plain <= penalized_share && scaled * scaled <= penalized_share ? 0.0 : own;
  });
  return result;
}

}  // namespace surveying

template <class Backend>
Survey SurveyKernels<Backend>::survey(Backend backend, const Matrix& a, std::string_view operation,
                                      ZeroDiagonal zeros) {
  using surveying::Tally;
  const Index lines = a.shape().rows;
  Array<double, 1> diagonal(backend.exec, {lines});
  Array<double, 1> scales(backend.exec, {lines});
  const bool allows = zeros == ZeroDiagonal::allowed;
  const Tally tally =
      surveying::tally_lines(backend, a, allows, allows, diagonal.data(), scales.data());
  tally.refuse_faults(operation);
  double sign = 0.0;
  if (tally.zero_diagonal == 0 &&
      (tally.negative == 0 || tally.negative == lines - tally.dirichlet - tally.empty) &&
      is_symmetric(backend, a, scales.data())) {
    sign = tally.negative == 0 ? 1.0 : -1.0;
  }
  Survey found{std::move(diagonal), std::move(scales), tally.dirichlet, tally.sizes, sign, {},
               tally.couplings};
  found.is_complex_symmetric = sign == 0.0 && tally.zero_diagonal == 0 && a.block().rows % 2 == 0 &&
                               is_symmetric(backend, a, found.scales.data(), -1.0);
  if (tally.least_share <= surveying::penalized_share) {
    found.penalized_scales = surveying::without_penalized(backend, a, found.scales.data());
  }
  if (tally.row_sizes.high > balance_slack * tally.row_sizes.low) {
    found.row_sizes = surveying::absolute_row_sums(backend, a);
  }
  return found;
}

template <class Backend>
Array<double, 1> SurveyKernels<Backend>::coarsest_diagonal(Backend backend, const Matrix& a) {
  Array<double, 1> diagonal(backend.exec, {a.shape().rows});
  Array<double, 1> scales(backend.exec, {a.shape().rows});
  surveying::tally_lines(backend, a, true, false, diagonal.data(), scales.data())
      .refuse_faults("coarsest_inverse");
  return diagonal;
}

template <class Backend>
bool SurveyKernels<Backend>::same_free_rows(Backend backend, const Survey& a, const Survey& b) {
  const double* left = a.free_scales();
  const double* right = b.free_scales();
  return a.scales.size() == find_first(backend, a.scales.size(), [=] AMORPHA_HD(Index line) {
           return (left[line] == 0.0) != (right[line] == 0.0);
         });
}

}  // namespace amorpha::amg
