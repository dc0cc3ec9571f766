#include "amg/combine.hpp"

#include <cstring>

#include "core/cpu_backend.hpp"
#include "core/unroll.hpp"

namespace amorpha::amg {
namespace {

template <class T>
struct Pass {
  sparse::Csr<T, Node> a;
  const T* x;
  T* out;
};

/// Takes eight entries at a time, and masks those past the row's end. Short rows of mixed lengths
/// then leave no branch to mispredict.
template <class T>
void multiply_numbers(const Pass<T> pass, Index begin, Index end) {
  constexpr int half = 4;
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  using Lanes [[gnu::vector_size(half * sizeof(T))]] = T;
  using Mask [[gnu::vector_size(half * sizeof(T))]] = Bits;
  static constexpr std::array<Bits, 4 * half> ramp{-1, -1, -1, -1, -1, -1, -1, -1};
  const Rows rows = pass.a.rows;
  const T* x = pass.x;
  const Index last_whole = Index{rows.begin(rows.count)} - 2 * half;
  for (Index line = begin; line < end; ++line) {
    Index entry = rows.begin(line);
    const Index past = rows.end(line);
    T sum = 0;
    if (past > last_whole) {
      for (; entry < past; ++entry) sum += pass.a.values[entry] * x[rows.columns[entry]];
    } else {
      Lanes sums{};
      const auto multiply = [&](Index first, Lanes& terms) {
        const Node* columns = rows.columns + first;
        std::memcpy(&terms, pass.a.values + first, sizeof terms);
        terms *= Lanes{x[columns[0]], x[columns[1]], x[columns[2]], x[columns[3]]};
      };
      Lanes low;
      Lanes high;
      for (; past - entry > 2 * half; entry += 2 * half) {
        multiply(entry, low);
        multiply(entry + half, high);
        sums += low + high;
      }
      multiply(entry, low);
      multiply(entry + half, high);
      Mask low_mask;
      Mask high_mask;
      std::memcpy(&low_mask, &ramp[2 * half - (past - entry)], sizeof low_mask);
      std::memcpy(&high_mask, &ramp[3 * half - (past - entry)], sizeof high_mask);
      sums += Lanes(Mask(low) & low_mask) + Lanes(Mask(high) & high_mask);
      sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    }
    pass.out[line] = sum;
  }
}

/// A 2 × 2 block, such as a complex number's, is one vector, and meets (x₀, x₁, x₀, x₁). Takes four
/// entries at a time, and masks those past the row's end.
template <class T>
void multiply_pairs(const Pass<T> pass, Index begin, Index end) {
  constexpr int together = 4;
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  using Lanes [[gnu::vector_size(4 * sizeof(T))]] = T;
  using Mask [[gnu::vector_size(4 * sizeof(T))]] = Bits;
  static constexpr std::array<Bits, 2 * together> ramp{-1, -1, -1, -1};
  const Rows rows = pass.a.rows;
  const Index last_whole = Index{rows.begin(rows.count)} - together;
  const auto multiply = [&](Index entry, Lanes& terms) {
    std::memcpy(&terms, pass.a.values + 4 * entry, sizeof terms);
    const T* x = pass.x + 2 * Index{rows.columns[entry]};
    if constexpr (sizeof(T) == 4) {  // One load, which also repeats the pair.
      using Pairs [[gnu::vector_size(16)]] = double;
      double pair = 0.0;
      std::memcpy(&pair, x, sizeof pair);
      terms *= Lanes(Pairs{pair, pair});
    } else {
      terms *= Lanes{x[0], x[1], x[0], x[1]};
    }
  };
  for (Index node = begin; node < end; ++node) {
    Index entry = rows.begin(node);
    const Index past = rows.end(node);
    Lanes sums{};
    Lanes terms;
    for (; past > last_whole && entry < past; ++entry) {
      multiply(entry, terms);
      sums += terms;
    }
    for (; entry < past; entry += together) {
      const Bits* kept = &ramp[together - std::min<Index>(together, past - entry)];
      Lanes part;
      multiply(entry, part);
      AMORPHA_UNROLL
      for (int k = 1; k < together; ++k) {
        multiply(entry + k, terms);
        part += Lanes(Mask(terms) & kept[k]);
      }
      sums += part;
    }
    pass.out[2 * node] = sums[0] + sums[1];
    pass.out[2 * node + 1] = sums[2] + sums[3];
  }
}

/// Each number of a block has its own sum, so that a block takes a few vector instructions.
template <int Height, int Width, class T>
void multiply_blocks(const Pass<T> pass, Index begin, Index end) {
  for (Index node = begin; node < end; ++node) {
    std::array<T, Height * Width> sums{};
    for (Index entry = pass.a.rows.begin(node); entry < pass.a.rows.end(node); ++entry) {
      const T* block = pass.a.values + entry * Height * Width;
      const T* x = pass.x + Index{pass.a.rows.columns[entry]} * Width;
      for (int k = 0; k < Height * Width; ++k) sums[k] += block[k] * x[k % Width];
    }
    for (int r = 0; r < Height; ++r) {
      T sum = 0;
      for (int c = 0; c < Width; ++c) sum += sums[r * Width + c];
      pass.out[node * Height + r] = sum;
    }
  }
}

template <class T>
void multiply_any(const Pass<T> pass, Index begin, Index end) {
  const auto& a = pass.a;
  for (Index node = begin; node < end; ++node) {
    for (int r = 0; r < a.height; ++r) {
      T sum = 0;
      for (Index entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
        const T* x = pass.x + Index{a.rows.columns[entry]} * a.width;
        T part = 0;
        for (int c = 0; c < a.width; ++c) part += a.block(entry)[r * a.width + c] * x[c];
        sum += part;
      }
      pass.out[node * a.height + r] = sum;
    }
  }
}

}  // namespace

template <class T>
void combine(Cpu backend, const Matrix& a, const T* x, Combination<T> combination, T* out) {
  const Pass<T> pass{sparse::csr_of<T, Node>(a), x, out};
  constexpr Index numbers_per_chunk = Index{1} << 15;
  const Index chunk = 1 + numbers_per_chunk * nodes_of(a) / (a.stored() + 1);
  const auto is = [&](Index height, Index width) {
    return a.block() == sparse::Shape{height, width};
  };
  const auto multiply = [&](Index begin, Index end) {
    if (is(1, 1)) return multiply_numbers(pass, begin, end);
    if (is(2, 2)) return multiply_pairs(pass, begin, end);
    // The blocks of elasticity with its rigid-body modes, in the plane and in space.
    if (is(2, 3)) return multiply_blocks<2, 3>(pass, begin, end);
    if (is(3, 2)) return multiply_blocks<3, 2>(pass, begin, end);
    if (is(3, 3)) return multiply_blocks<3, 3>(pass, begin, end);
    if (is(3, 6)) return multiply_blocks<3, 6>(pass, begin, end);
    if (is(6, 3)) return multiply_blocks<6, 3>(pass, begin, end);
    if (is(6, 6)) return multiply_blocks<6, 6>(pass, begin, end);
    multiply_any(pass, begin, end);
  };
  for_each_vector_chunk(backend, nodes_of(a), chunk, [&](Index begin, Index end) {
    multiply(begin, end);
    // This loop is vectorized, and finds all in the cache.
    const Combination<T> local = combination;
    for (Index line = begin * pass.a.height; line < end * pass.a.height; ++line) {
      out[line] = local(line, out[line], x);
    }
  });
}

template void combine(Cpu, const Matrix&, const float*, Combination<float>, float*);
template void combine(Cpu, const Matrix&, const double*, Combination<double>, double*);

}  // namespace amorpha::amg
