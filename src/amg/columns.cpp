#include "amg/columns.hpp"

#include "amg/column_sums.hpp"
#include "amg/hierarchy_data.hpp"
#include "amg/preconditioner.hpp"
#include "core/cpu_backend.hpp"

namespace amorpha::amg {
namespace {

template <class T>
struct ColumnPass {
  sparse::Csr<T, Node> a;
  const T* x;
  Combination<T> combination;
  T* out;
};

/// For square blocks, all of whose lines are summed together.
template <int Side, int Width, class T>
void multiply_square_columns(const ColumnPass<T> pass, Index begin, Index end) {
  const Rows rows = pass.a.rows;
  for (Index node = begin; node < end; ++node) {
    std::array<ColumnSums<Width, T>, Side> sums;
    for (Index entry = rows.begin(node); entry < rows.end(node); ++entry) {
      const T* block = pass.a.values + entry * Side * Side;
      const T* from = pass.x + Index{rows.columns[entry]} * Side * Width;
      AMORPHA_UNROLL
      for (int c = 0; c < Side; ++c) {
        AMORPHA_UNROLL
        for (int r = 0; r < Side; ++r) sums[r].add(block[r * Side + c], from + c * Width);
      }
    }
    AMORPHA_UNROLL
    for (int r = 0; r < Side; ++r) {
      sums[r].finish(pass.combination, pass.x, (node * Side + r) * Width, pass.out);
    }
  }
}

template <int Width, class T>
void multiply_any_columns(const ColumnPass<T> pass, Index begin, Index end) {
  const auto& a = pass.a;
  for (Index node = begin; node < end; ++node) {
    for (int r = 0; r < a.height; ++r) {
      ColumnSums<Width, T> sums;
      for (Index entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
        const T* values = a.block(entry) + r * a.width;
        const T* from = pass.x + Index{a.rows.columns[entry]} * a.width * Width;
        for (int c = 0; c < a.width; ++c) sums.add(values[c], from + c * Width);
      }
      sums.finish(pass.combination, pass.x, (node * a.height + r) * Width, pass.out);
    }
  }
}

}  // namespace

template <class T>
void combine_columns(Cpu backend, const Matrix& a, int width, const T* x,
                     Combination<T> combination, T* out) {
  const ColumnPass<T> pass{sparse::csr_of<T, Node>(a), x, combination, out};
  constexpr Index numbers_per_chunk = Index{1} << 14;
  const Index chunk = 1 + numbers_per_chunk * nodes_of(a) / (a.stored() + 1);
  const int side = pass.a.height == pass.a.width ? pass.a.height : 0;
  with_width(width, [&]<int Width>(std::integral_constant<int, Width>) {
    for_each_vector_chunk(backend, nodes_of(a), chunk, [&](Index begin, Index end) {
      if (side == 1) return multiply_square_columns<1, Width>(pass, begin, end);
      if (side == 2) return multiply_square_columns<2, Width>(pass, begin, end);
      if (side == 3) return multiply_square_columns<3, Width>(pass, begin, end);
      multiply_any_columns<Width>(pass, begin, end);
    });
  });
}

template void combine_columns(Cpu, const Matrix&, int, const float*, Combination<float>, float*);
template void combine_columns(Cpu, const Matrix&, int, const double*, Combination<double>, double*);

ColumnCycle column_cycle(const Executor& exec, const Hierarchy& hierarchy, int width) {
  require(width == 1 || width == 4 || width == 8 || width == 16, "column_cycle: there are ", width,
          " columns, but it takes 1, 4, 8 or 16");
  const std::shared_ptr<Preconditioner> cycle = cycle_of(exec, hierarchy.data(), width);
  return [&exec, cycle, rows = hierarchy.matrix().shape().rows](const double* r, double* z) {
    apply_in_float64(exec, *cycle, rows, r, z);
  };
}

}  // namespace amorpha::amg
