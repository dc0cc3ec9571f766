#include "glass/elastic/dense.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/widest.hpp"

namespace amorpha::glass {
namespace {

/// y += a x
void add_multiple(double a, const double* x, double* y, Index n) {
  for (Index k = 0; k < n; ++k) y[k] += a * x[k];
}

/// In eight fixed strands, which any vector unit can run side by side.
double inner_product(const double* x, const double* y, Index n) {
  std::array<double, 8> strands{};
  Index k = 0;
  for (; k + 8 <= n; k += 8) {
    for (std::size_t s = 0; s < 8; ++s) strands[s] += x[k + s] * y[k + s];
  }
  double sum = std::accumulate(strands.begin(), strands.end(), 0.0);
  for (; k < n; ++k) sum += x[k] * y[k];
  return sum;
}

/// Q A Qᵀ has this diagonal, and `beside[k]` between k and k + 1.
struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> beside;
  Dense q;
};

/// Each reflection 1 − v vᵀ is kept in the row that it clears.
Tridiagonal tridiagonalize(Dense& a) {
  const Index n = a.rows();
  Tridiagonal t{std::vector<double>(n), std::vector<double>(n), Dense::identity(n)};
  std::vector<double> w(n);
  for (Index k = 0; k < n; ++k) {
    const Index rest = n - k - 1;
    double* v = a.row(k) + k + 1;
    t.diagonal[k] = a(k, k);
    const double length = std::sqrt(inner_product(v, v, rest));
    if (length < 1e-100) continue;
    t.beside[k] = -std::copysign(length, v[0]);
    const double scale = 1.0 / std::sqrt(length * (length + std::abs(v[0])));
    v[0] -= t.beside[k];
    for (Index i = 0; i < rest; ++i) v[i] *= scale;
    for (Index i = 0; i < rest; ++i) w[i] = inner_product(a.row(k + 1 + i) + k + 1, v, rest);
    add_multiple(-0.5 * inner_product(v, w.data(), rest), v, w.data(), rest);
    for (Index i = 0; i < rest; ++i) {
      add_multiple(-v[i], w.data(), a.row(k + 1 + i) + k + 1, rest);
      add_multiple(-w[i], v, a.row(k + 1 + i) + k + 1, rest);
    }
  }
  for (Index k = n - 2; k >= 0; --k) {
    const double* v = a.row(k) + k + 1;
    for (Index i = k + 1; i < n; ++i) {
      double* row = t.q.row(i) + k + 1;
      add_multiple(-inner_product(row, v, n - k - 1), v, row, n - k - 1);
    }
  }
  return t;
}

/// One step with Wilkinson's shift on the rows from `first` to `last`: rotations chase the bulge.
void qr_step(Tridiagonal& t, Index first, Index last) {
  std::vector<double>& d = t.diagonal;
  std::vector<double>& e = t.beside;
  const double half = (d[last - 1] - d[last]) / 2.0;
  const double square = e[last - 1] * e[last - 1];
  const double shift =
      d[last] - square / (half + std::copysign(std::sqrt(half * half + square), half));
  double x = d[first] - shift;
  double bulge = e[first];
  for (Index k = first; k < last; ++k) {
    const double length = std::sqrt(x * x + bulge * bulge);
    const double c = length > 0.0 ? x / length : 1.0;
    const double s = length > 0.0 ? bulge / length : 0.0;
    if (k > first) e[k - 1] = length;
    const double mixed = s * (d[k + 1] - d[k]) + 2.0 * c * e[k];
    d[k] += s * mixed;
    d[k + 1] -= s * mixed;
    x = e[k] = c * mixed - e[k];
    if (k + 1 < last) {
      bulge = s * e[k + 1];
      e[k + 1] *= c;
    }
    double* upper = t.q.row(k);
    double* lower = t.q.row(k + 1);
    for (Index i = 0; i < t.q.columns(); ++i) {
      const double kept = upper[i];
      upper[i] = c * kept + s * lower[i];
      lower[i] = c * lower[i] - s * kept;
    }
  }
}

/// The matrix's entries are at most 1.
void diagonalize(Tridiagonal& t) {
  const auto is_coupled = [&](Index k) {
    return std::abs(t.beside[k]) >
           0x1p-53 * (std::abs(t.diagonal[k]) + std::abs(t.diagonal[k + 1])) + 1e-30;
  };
  for (Index last = t.q.rows() - 1; last > 0;) {
    Index first = last;
    while (first > 0 && is_coupled(first - 1)) --first;
    if (first == last) {
      --last;
    } else {
      qr_step(t, first, last);
    }
  }
}

}  // namespace

Dense Dense::identity(Index size) {
  Dense result(size, size);
  for (Index k = 0; k < size; ++k) result(k, k) = 1.0;
  return result;
}

Dense Dense::part(Index top, Index left, Index rows, Index columns) const {
  Dense result(rows, columns);
  for (Index r = 0; r < std::min(rows, rows_ - top); ++r) {
    std::copy_n(row(top + r) + left, std::min(columns, columns_ - left), result.row(r));
  }
  return result;
}

void Dense::place(Index top, Index left, const Dense& part) {
  for (Index r = 0; r < part.rows(); ++r) {
    std::copy_n(part.row(r), part.columns(), row(top + r) + left);
  }
}

Dense Dense::rows_at(std::span<const Index> indices) const {
  Dense result(std::ssize(indices), columns_);
  for (Index r = 0; r < result.rows(); ++r) std::copy_n(row(indices[r]), columns_, result.row(r));
  return result;
}

Dense Dense::transposed() const {
  Dense result(columns_, rows_);
  for (Index r = 0; r < rows_; ++r) {
    for (Index c = 0; c < columns_; ++c) result(c, r) = row(r)[c];
  }
  return result;
}

Dense Dense::operator*(const Dense& other) const {
  Dense product(rows_, other.columns());
  with_avx2([&] {
    for (Index r = 0; r < rows_; ++r) {
      for (Index k = 0; k < columns_; ++k) {
        if (row(r)[k] != 0.0)
          add_multiple(row(r)[k], other.row(k), product.row(r), other.columns());
      }
    }
  });
  return product;
}

Dense Dense::operator*(double factor) const {
  Dense product = *this;
  for (double& value : product.values_) value *= factor;
  return product;
}

Dense Dense::operator-(const Dense& other) const {
  Dense difference = *this;
  add_multiple(-1.0, other.row(0), difference.row(0), rows_ * columns_);
  return difference;
}

Eigensystem eigensystem(Dense a) {
  const Index n = a.rows();
  double largest = 1e-300;
  for (Index r = 0; r < n; ++r) {
    for (Index c = 0; c <= r; ++c) {
      a(r, c) = a(c, r) = (a(r, c) + a(c, r)) / 2.0;
      largest = std::max(largest, std::abs(a(r, c)));
    }
  }
  a = a * (1.0 / largest);
  Tridiagonal t;
  with_avx2([&] {
    t = tridiagonalize(a);
    diagonalize(t);
  });
  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index k) { return std::pair(t.diagonal[k], k); });
  Eigensystem system{.values = {}, .vectors = t.q.rows_at(order)};
  for (const Index k : order) system.values.push_back(largest * t.diagonal[k]);
  return system;
}

Dense root_above(const Eigensystem& system, double least, bool inverse) {
  const Index n = system.vectors.rows();
  const Index first = std::ranges::upper_bound(system.values, least) - system.values.begin();
  Dense root(n - first, n);
  for (Index k = first; k < n; ++k) {
    const double size = std::sqrt(system.values[k]);
    add_multiple(inverse ? 1.0 / size : size, system.vectors.row(k), root.row(k - first), n);
  }
  return root;
}

Dense orthonormal_rows(Dense a) {
  const Index n = a.columns();
  Index kept = 0;
  for (Index r = 0; r < a.rows(); ++r) {
    double* row = a.row(r);
    const double before = inner_product(row, row, n);
    for (Index k = 0; k < 2 * kept; ++k) {
      add_multiple(-inner_product(a.row(k % kept), row, n), a.row(k % kept), row, n);
    }
    const double after = inner_product(row, row, n);
    if (!(after > 1e-20 * before)) continue;
    const double scale = 1.0 / std::sqrt(after);
    std::transform(row, row + n, a.row(kept++), [&](double value) { return scale * value; });
  }
  return a.part(0, 0, kept, n);
}

}  // namespace amorpha::glass
