#include "particles/structure/harmonics.hpp"

namespace amorpha::particles {
namespace {

long double factorial(int n) {
  long double result = 1.0L;
  for (int k = 2; k <= n; ++k) result *= k;
  return result;
}

/// Wigner's (l l l; a b −a−b) by Racah's formula, whose terms cancel by up to three digits.
double wigner_3j(int l, int a, int b) {
  long double sum = 0.0L;
  for (int k = std::max({0, -a, b}); k <= std::min({l, l - a, l + b}); ++k) {
    sum += (k % 2 == 0 ? 1.0L : -1.0L) /
           (factorial(k) * factorial(k + a) * factorial(k - b) * factorial(l - k) *
            factorial(l - k - a) * factorial(l - k + b));
  }
  long double square = factorial(l) * factorial(l) * factorial(l) / factorial(3 * l + 1);
  for (const int m : {a, b, a + b}) square *= factorial(l + m) * factorial(l - m);
  return static_cast<double>(((a + b) % 2 == 0 ? sum : -sum) * std::sqrt(square));
}

}  // namespace

Degree make_degree(int l) {
  Degree degree{.l = l};
  const auto step = [l](int m) { return std::sqrt(static_cast<double>((l + m) * (l - m + 1))); };
  for (int m = 1; m <= l; ++m) {
    degree.top *= std::sqrt((2.0 * m - 1.0) / (2.0 * m));
    degree.rise.at(m) = 2.0 * m / step(m);
    degree.fall.at(m) = step(m + 1) / step(m);
  }
  return degree;
}

// For an even degree, the symbol is the same in any order and with all signs turned. So each
// (a, b, −a−b) with 0 ≤ a ≤ b stands for several terms; and C₋ₘ = (−1)ᵐ C*ₘ.
std::vector<Triad> make_triads(int l) {
  std::vector<Triad> triads;
  for (int a = 0; 2 * a <= l && l % 2 == 0; ++a) {
    for (int b = a; a + b <= l; ++b) {
      const int orders = b == 0 ? 1 : (a == b ? 3 : 6);
      const int signs = a == 0 ? 1 : 2;
      triads.push_back({a, b, ((a + b) % 2 == 0 ? 1 : -1) * orders * signs * wigner_3j(l, a, b)});
    }
  }
  return triads;
}

}  // namespace amorpha::particles
