#include "amg/columns.hpp"

#include "amg/hierarchy_data.hpp"
#include "amg/preconditioner.hpp"
#include "core/cpu_backend.hpp"

namespace amorpha::amg {
namespace {

template <int Side, int Width, class T>
void multiply_columns(const sparse::Csr<T, Node> a, const T* x, T* out, Index begin, Index end) {
  constexpr int lanes = std::min<int>(Width, 32 / sizeof(T));
  using Lanes [[gnu::vector_size(lanes * sizeof(T)), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;
  for (Index node = begin; node < end; ++node) {
    for (int first = 0; first < Width; first += lanes) {
      Lanes sums[Side] = {};  // NOLINT(modernize-avoid-c-arrays): std::array drops the attribute.
      for (Index entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
        const T* block = a.values + entry * Side * Side;
        const T* from = x + Index{a.rows.columns[entry]} * Side * Width + first;
#pragma GCC unroll 3
        for (int r = 0; r < Side; ++r) {
          Lanes term = block[r * Side] * *reinterpret_cast<const Lanes*>(from);
#pragma GCC unroll 2
          for (int c = 1; c < Side; ++c) {
            term += block[r * Side + c] * *reinterpret_cast<const Lanes*>(from + c * Width);
          }
          sums[r] += term;
        }
      }
#pragma GCC unroll 3
      for (int r = 0; r < Side; ++r) {
        *reinterpret_cast<Lanes*>(out + (node * Side + r) * Width + first) = sums[r];
      }
    }
  }
}

template <int Side, class T>
void multiply_columns(const sparse::Csr<T, Node>& a, int width, const T* x, T* out, Index begin,
                      Index end) {
  if (width == 4) return multiply_columns<Side, 4>(a, x, out, begin, end);
  multiply_columns<Side, 8>(a, x, out, begin, end);
}

}  // namespace

template <class T>
void combine_columns(Cpu backend, const Matrix& a, int width, const T* x,
                     Combination<T> combination, T* out) {
  const sparse::Csr<T, Node> csr = sparse::csr_of<T, Node>(a);
  constexpr Index numbers_per_chunk = Index{1} << 14;
  const Index chunk = 1 + numbers_per_chunk * nodes_of(a) / (a.stored() + 1);
  for_each_vector_chunk(backend, nodes_of(a), chunk, [&](Index begin, Index end) {
    if (csr.height == 2) multiply_columns<2>(csr, width, x, out, begin, end);
    if (csr.height == 3) multiply_columns<3>(csr, width, x, out, begin, end);
    const Combination<T> local = combination;
    const Index per_node = Index{csr.height} * width;
    for (Index k = begin * per_node; k < end * per_node; ++k) out[k] = local(k, out[k], x);
  });
}

template void combine_columns(Cpu, const Matrix&, int, const float*, Combination<float>, float*);
template void combine_columns(Cpu, const Matrix&, int, const double*, Combination<double>, double*);

ColumnCycle column_cycle(const Executor& exec, const Hierarchy& hierarchy, int width) {
  const Index side = hierarchy.matrix().block().rows;
  require((width == 4 || width == 8) && (side == 2 || side == 3) && !hierarchy.data().near_null,
          "column_cycle: it takes 4 or 8 columns, blocks of 2 or 3 rows and no near-null vectors");
  const std::shared_ptr<Preconditioner> cycle = cycle_of(exec, hierarchy.data(), width);
  return [&exec, cycle, rows = hierarchy.matrix().shape().rows](const double* r, double* z) {
    apply_in_float64(exec, *cycle, rows, r, z);
  };
}

}  // namespace amorpha::amg
