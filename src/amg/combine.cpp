#include "amg/combine.hpp"

#include "core/cpu_backend.hpp"

namespace amorpha::amg {
namespace {

template <class T>
struct Pass {
  sparse::Csr<T, Node> a;
  const T* x;
  Combination<T> combination;
  T* out;
};

/// Two sums halve the chain of additions that a long row waits for.
template <class T>
void combine_numbers(const Pass<T> pass, Index begin, Index end) {
  const Node* columns = pass.a.rows.columns;
  const T* values = pass.a.values;
  Index entry = pass.a.rows.begin(begin);
  for (Index line = begin; line < end; ++line) {
    const Index past = pass.a.rows.end(line);
    T even = 0;
    T odd = 0;
    for (; entry + 1 < past; entry += 2) {
      even += values[entry] * pass.x[columns[entry]];
      odd += values[entry + 1] * pass.x[columns[entry + 1]];
    }
    if (entry < past) even += values[entry] * pass.x[columns[entry]];
    entry = past;
    pass.out[line] = pass.combination(line, even + odd, pass.x);
  }
}

/// Each number of a block has its own sum, so that a block takes a few vector instructions.
template <int Height, int Width, class T>
void combine_blocks(const Pass<T> pass, Index begin, Index end) {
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
      pass.out[node * Height + r] = pass.combination(node * Height + r, sum, pass.x);
    }
  }
}

template <class T>
void combine_any(const Pass<T> pass, Index begin, Index end) {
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
      pass.out[node * a.height + r] = pass.combination(node * a.height + r, sum, pass.x);
    }
  }
}

}  // namespace

template <class T>
void combine(Cpu backend, const Matrix& a, const T* x, Combination<T> combination, T* out) {
  const Pass<T> pass{sparse::csr_of<T, Node>(a), x, combination, out};
  constexpr Index numbers_per_chunk = Index{1} << 16;
  const Index chunk = 1 + numbers_per_chunk * nodes_of(a) / (a.stored() + 1);
  const auto is = [&](Index height, Index width) { return a.block() == sparse::Shape{height, width}; };
  for_each_vector_chunk(backend, nodes_of(a), chunk, [&](Index begin, Index end) {
    if (is(1, 1)) return combine_numbers(pass, begin, end);
    // The blocks of elasticity with its rigid-body modes, in the plane and in space.
    if (is(2, 2)) return combine_blocks<2, 2>(pass, begin, end);
    if (is(3, 3)) return combine_blocks<3, 3>(pass, begin, end);
    if (is(3, 6)) return combine_blocks<3, 6>(pass, begin, end);
    if (is(6, 3)) return combine_blocks<6, 3>(pass, begin, end);
    if (is(6, 6)) return combine_blocks<6, 6>(pass, begin, end);
    combine_any(pass, begin, end);
  });
}

template void combine(Cpu, const Matrix&, const float*, Combination<float>, float*);
template void combine(Cpu, const Matrix&, const double*, Combination<double>, double*);

}  // namespace amorpha::amg
