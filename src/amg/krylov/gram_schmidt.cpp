// The CPU takes a tile at a time, and keeps in its first cache what meets every basis vector.

#include "amg/krylov/gram_schmidt.hpp"

#include "amg/krylov/cpu_lanes.hpp"

namespace amorpha::amg::krylov {
namespace {

constexpr int tile_length = 512;
constexpr Index basis_chunk = 4 * cpu_lane_chunk;

using Tile = std::array<double, tile_length>;
using Quad [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;
using QuadMask [[gnu::vector_size(32)]] = std::int64_t;

// NOLINTNEXTLINE(readability-non-const-parameter): the result is written to.
Quad& quad_at(double* numbers) { return *reinterpret_cast<Quad*>(numbers); }
const Quad& quad_at(const double* numbers) { return *reinterpret_cast<const Quad*>(numbers); }

/// Calls `visit(first, count, weights)` for the tiles of a chunk.
template <class Visit>
void for_each_basis_tile(Layout layout, const Basis& basis, Index begin, Index end,
                         const Visit& visit) {
  Tile weights;
  weights.fill(1.0);
  for (Index first = begin; first < end; first += tile_length) {
    const auto count = static_cast<int>(std::min<Index>(tile_length, end - first));
    if (basis.weights != nullptr)
      spread_rows({basis.weights}, layout, first, count, weights.data());
    visit(first, count, weights);
  }
}

/// i·x, as Layout::turned() gives it, in loops that are vectorized.
void turn(const Tile& x, int count, int width, Tile& out) {
  for (int k = 0; width == 1 && k < count; k += 2) {
    out[k] = -x[k + 1];
    out[k + 1] = x[k];
  }
  for (int first = 0; width > 1 && first < count; first += 2 * width) {
    for (int k = first; k < first + width; k += 4) {
      quad_at(&out[k]) = -quad_at(&x[k + width]);
      quad_at(&out[k + width]) = quad_at(&x[k]);
    }
  }
}

/// Adds v times each of two targets to its 16 sums.
void add_products(const double* v, const Tile* targets, int count, Numbers* sums) {
  std::array<Numbers, 2> local{sums[0], sums[1]};
  int k = 0;
  for (; k + max_width <= count; k += max_width) {
    prefetch(v + k + tile_length);
    prefetch(v + k + tile_length + 8);
    AMORPHA_UNROLL
    for (int l = 0; l < max_width; l += 4) {
      quad_at(&local[0][l]) += quad_at(v + k + l) * quad_at(&targets[0][k + l]);
      quad_at(&local[1][l]) += quad_at(v + k + l) * quad_at(&targets[1][k + l]);
    }
  }
  sums[0] = local[0];
  sums[1] = local[1];
  for (; k < count; ++k) {
    for (int t = 0; t < 2; ++t) sums[t][k % max_width] += v[k] * targets[t][k];
  }
}

/// Adds v times the factors of its 16 lanes, as times() does.
void add_multiple(const double* v, const Numbers factors, int count, double* sums) {
  int k = 0;
  for (; k + max_width <= count; k += max_width) {
    prefetch(v + k + tile_length);
    prefetch(v + k + tile_length + 8);
    AMORPHA_UNROLL
    for (int l = 0; l < max_width; l += 4) {
      const Quad& factor = quad_at(&factors[l]);
      quad_at(sums + k + l) += factor * Quad(QuadMask(quad_at(v + k + l)) & (factor != 0.0));
    }
  }
  for (; k < count; ++k) sums[k] += times(factors[k % max_width], v[k]);
}

}  // namespace

std::vector<Projection> projections_of(const std::vector<double>& products, const Basis& basis,
                                       int width) {
  std::vector<Projection> projections(basis.vectors.size());
  const double* terms = products.data();
  for (Projection& projection : projections) {
    for (int c = 0; c < width; ++c) {
      projection.first[c] = {terms[c], basis.is_complex ? -terms[2 * width + c] : 0.0};
      projection.second[c] = {terms[width + c], basis.is_complex ? -terms[3 * width + c] : 0.0};
    }
    terms += Index{basis.is_complex ? 4 : 2} * width;
  }
  return projections;
}

std::vector<Projection> project(Cpu backend, Layout layout, const Basis& basis, const double* first,
                                const double* second) {
  const Index terms = basis.is_complex ? 4 : 2;
  const Index each = std::ssize(basis.vectors) * terms;
  std::vector<Numbers> partials((layout.size() + basis_chunk - 1) / basis_chunk * each);
  for_each_vector_chunk(backend, layout.size(), basis_chunk, [&](Index begin, Index end) {
    for_each_basis_tile(layout, basis, begin, end, [&](Index at, int count, const Tile& weights) {
      alignas(32) std::array<Tile, 4> targets;
      for (int k = 0; k < count; ++k) {
        targets[0][k] = first[at + k] * weights[k] * weights[k];
        targets[1][k] = second[at + k] * weights[k] * weights[k];
      }
      for (Index t = 2; t < terms; ++t) turn(targets[t - 2], count, layout.width(), targets[t]);
      Numbers* sums = &partials[begin / basis_chunk * each];
      for (const double* v : basis.vectors) {
        for (Index t = 0; t < terms; t += 2) add_products(v + at, &targets[t], count, sums + t);
        sums += terms;
      }
    });
  });
  const int width = layout.width();
  std::vector<double> products(each * width);
  for (Index k = 0; k < std::ssize(partials); ++k) {
    double* totals = &products[k % each * width];
    for (int l = 0; l < max_width; ++l) totals[l & (width - 1)] += partials[k][l];
  }
  return projections_of(products, basis, width);
}

Numbers accumulate(Cpu backend, Layout layout, double* scratch, const Basis& basis,
                   std::span<const PerColumn<Complex>> coefficients, const double* x, double* out) {
  const int width = layout.width();
  std::vector<Factors<2>> parts(coefficients.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (int l = 0; l < max_width; ++l) {
      parts[i][0][l] = coefficients[i][l % width].real();
      parts[i][1][l] = coefficients[i][l % width].imag();
    }
  }
  for_each_vector_chunk(backend, layout.size(), basis_chunk, [&](Index begin, Index end) {
    Tile squares{};
    for_each_basis_tile(layout, basis, begin, end, [&](Index at, int count, const Tile& weights) {
      alignas(32) Tile sums;
      alignas(32) Tile imaginary;
      std::copy_n(x + at, count, sums.data());
      if (basis.is_complex) imaginary.fill(0.0);
      for (std::size_t i = 0; i < parts.size(); ++i) {
        const double* v = basis.vectors[i] + at;
        add_multiple(v, parts[i][0], count, sums.data());
        if (basis.is_complex) add_multiple(v, parts[i][1], count, imaginary.data());
      }
      if (basis.is_complex) {
        alignas(32) Tile turned;
        turn(imaginary, count, width, turned);
        for (int k = 0; k < count; ++k) sums[k] += turned[k];
      }
      for (int k = 0; k < count; ++k) {
        const double sum = gated(weights[k], sums[k]);
        out[at + k] = sum;
        squares[k] += (sum * weights[k]) * (sum * weights[k]);
      }
    });
    for (int k = width; k < tile_length; ++k) squares[k & (width - 1)] += squares[k];
    std::copy_n(squares.data(), width, scratch + begin / basis_chunk * width);
  });
  Numbers totals{};
  const Index partials = (layout.size() + basis_chunk - 1) / basis_chunk * width;
  for (Index k = 0; k < partials; ++k) totals[k & (width - 1)] += scratch[k];
  return totals;
}

}  // namespace amorpha::amg::krylov
