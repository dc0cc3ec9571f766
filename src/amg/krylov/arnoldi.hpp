#pragma once

// The small matrices of one column's GMRES. A real system's have no imaginary parts.

#include "amg/krylov/panels.hpp"

namespace amorpha::amg::krylov {

/// Follows the basis vectors uᵢ = νᵢ vᵢ, where vᵢ has length 1; they are stored as they come, which
/// saves a pass.
class Arnoldi {
 public:
  /// For a first vector of length 1, and a residual of length `start`.
  explicit Arnoldi(double start = 0.0) : rest_(start) {}

  [[nodiscard]] std::size_t steps() const { return columns_.size(); }
  /// ν of the newest vector.
  [[nodiscard]] double length() const { return lengths_.back(); }
  /// The length of the least residual.
  [[nodiscard]] double rest() const { return std::abs(rest_); }

  /// From each vector's inner products with w and with the newest, finds the multiples of the
  /// vectors whose addition makes w orthogonal to them.
  ///
  /// Modified Gram–Schmidt takes hᵢ = ⟨vᵢ, w − Σ_{l<i} h_l v_l⟩. With the products ⟨vᵢ, v_l⟩ at
  /// hand, that is a triangular solve, and the basis is read twice in all rather than in turn
  /// (low-synchronization GMRES).
  void orthogonalize(std::span<const Projection> projections, int c,
                     std::span<PerColumn<Complex>> multiples) {
    std::vector<Complex>& newest = overlaps_.emplace_back();
    for (std::size_t l = 0; l < steps(); ++l) {
      newest.push_back(std::conj(projections[l].second[c]) / lengths_[l] / length());
    }
    h_.clear();
    for (std::size_t i = 0; i <= steps(); ++i) {
      Complex h = projections[i].first[c] / lengths_[i];
      for (std::size_t l = 0; l < i; ++l) h -= overlaps_[i][l] * h_[l];
      h_.push_back(h);
      multiples[i][c] = -h / lengths_[i];
    }
  }

  /// Takes what is left of w, which has this length, as the next vector; false if that breaks down.
  /// The rotations [c̄ s; −s c] keep the Hessenberg matrix triangular.
  bool extend(double length) {
    for (std::size_t i = 0; i < steps(); ++i) {
      const auto [cosine, sine] = rotations_[i];
      const Complex upper = std::conj(cosine) * h_[i] + sine * h_[i + 1];
      h_[i + 1] = cosine * h_[i + 1] - sine * h_[i];
      h_[i] = upper;
    }
    const double pivot = std::hypot(std::abs(h_.back()), length);
    if (!(pivot > 0.0 && std::isfinite(pivot))) return false;
    const Rotation rotation = rotations_.emplace_back(Rotation{h_.back() / pivot, length / pivot});
    h_.back() = pivot;
    columns_.push_back(h_);
    lengths_.push_back(length);
    rotated_.push_back(std::conj(rotation.cosine) * rest_);
    rest_ *= -rotation.sine;
    return true;
  }

  /// The a and b by which the least residual follows r ← a r + b u, for the newest vector u.
  [[nodiscard]] std::pair<double, Complex> residual_step() const {
    const auto [cosine, sine] = rotations_.back();
    return {sine * sine, length() > 0.0 ? std::conj(cosine) * (rest_ / length()) : 0.0};
  }

  /// The multiples of the first `count` directions that leave the least residual.
  [[nodiscard]] std::vector<Complex> solve(std::size_t count) const {
    std::vector<Complex> multiples(rotated_.data(), rotated_.data() + count);
    for (std::size_t j = count; j-- > 0;) {
      multiples[j] /= columns_[j][j].real();
      for (std::size_t i = 0; i < j; ++i) multiples[i] -= multiples[j] * columns_[j][i];
    }
    return multiples;
  }

 private:
  struct Rotation {
    Complex cosine;
    double sine;
  };

  double rest_;
  std::vector<double> lengths_{1.0};
  std::vector<std::vector<Complex>> overlaps_;  ///< ⟨vᵢ, v_l⟩ for l < i, which are only rounding.
  std::vector<Complex> h_;                      ///< The column that is being added.
  std::vector<std::vector<Complex>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<Complex> rotated_;  ///< The right-hand side.
};

}  // namespace amorpha::amg::krylov
