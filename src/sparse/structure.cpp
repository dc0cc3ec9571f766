#include <amorpha/sparse/algebra.hpp>
#include <amorpha/sparse/assembly.hpp>

#include "core/cpu_backend.hpp"
#include "sparse/structure_impl.hpp"

namespace amorpha::sparse {

extern template struct StructureKernels<Cuda>;

namespace {

/// The place of a number in the values, or −1.
Index find(const Executor& exec, const Matrix& a, Index row, Index column,
           std::string_view operation) {
  check_device(exec, a, operation);
  require(row >= 0 && row < a.shape().rows && column >= 0 && column < a.shape().columns, operation,
          ": (", row, ", ", column, ") lies outside the ", shape_text(a.shape()), " matrix");
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return StructureKernels<Backend>::find(backend, a, row, column);
  });
}

}  // namespace

std::shared_ptr<const Pattern> make_pattern(const Executor& exec, Shape shape, Indices offsets,
                                            Indices columns) {
  const auto kept = [](auto& array) { return StoredIndices(Storage(std::move(array))); };
  return make_pattern(exec, shape, std::visit(kept, offsets), std::visit(kept, columns));
}

std::shared_ptr<const Pattern> make_pattern(const Executor& exec, Shape shape,
                                            StoredIndices offsets, StoredIndices columns) {
  auto pattern = std::make_shared<Pattern>();
  pattern->shape = shape;
  pattern->offsets = std::move(offsets);
  pattern->columns = std::move(columns);
  dispatch(exec, [&]<class Backend>(Backend backend) {
    StructureKernels<Backend>::find_long_rows(backend, *pattern);
  });
  // Its last owner may be on any stream.
  const auto detach = [](auto& array) { array.detach_from_stream(); };
  std::visit(detach, pattern->offsets);
  std::visit(detach, pattern->columns);
  detach(pattern->long_rows);
  detach(pattern->segments_before);
  return pattern;
}

Matrix with_other_indices(const Executor& exec, const Matrix& a) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    const auto convert = StructureKernels<Backend>::in_other_width;
    const Pattern& pattern = *a.pattern();
    return Matrix(make_pattern(exec, pattern.shape, convert(backend, pattern.offsets),
                               convert(backend, pattern.columns)),
                  a.block(),
                  with_csr(a,
                           [&]<class T, class I>(Csr<T, I>) -> Values {
                             return to_device(exec, a.values<T>());
                           }),
                  a.is_complex());
  });
}

Matrix prune(const Executor& exec, const Matrix& a, double tolerance) {
  check_device(exec, a, "prune");
  require(tolerance >= 0.0, "prune: the tolerance is ", tolerance, ", but must be 0 or more");
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return paired_if(a.is_complex(), StructureKernels<Backend>::prune(backend, a, tolerance));
  });
}

Matrix without_blocks(const Executor& exec, const Matrix& a) {
  check_device(exec, a, "without_blocks");
  if (!a.has_blocks()) return with_precision(exec, a, a.precision());
  const bool is_wide = std::max({a.stored(), a.shape().rows, a.shape().columns}) > narrow_limit();
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return paired_if(a.is_complex(),
                     StructureKernels<Backend>::without_blocks(backend, a, is_wide));
  });
}

Matrix with_blocks(const Executor& exec, const Matrix& a, Shape block) {
  check_device(exec, a, "with_blocks");
  const Shape shape = in_entries(a.shape(), block, "with_blocks");
  if (a.block() == block) return with_precision(exec, a, a.precision());
  if (a.has_blocks()) return with_blocks(exec, without_blocks(exec, a), block);
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return paired_if(a.is_complex(),
                     StructureKernels<Backend>::with_blocks(backend, a, shape, block));
  });
}

Values diagonal(const Executor& exec, const Matrix& a) {
  check_device(exec, a, "diagonal");
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return StructureKernels<Backend>::diagonal(backend, a);
  });
}

Values to_dense(const Executor& exec, const Matrix& a) {
  check_device(exec, a, "to_dense");
  if (Index size = 0;
      __builtin_mul_overflow(a.shape().rows, a.shape().columns * a.parts(), &size)) {
    throw OutOfMemory(concat("to_dense: ", shape_text(a.shape()), " numbers do not fit in memory"));
  }
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return StructureKernels<Backend>::to_dense(backend, a);
  });
}

double get(const Executor& exec, const Matrix& a, Index row, Index column) {
  require(!a.is_complex(), "get: the matrix is complex; use get_complex");
  return get_complex(exec, a, row, column).real();
}

std::complex<double> get_complex(const Executor& exec, const Matrix& a, Index row, Index column) {
  const Index place = find(exec, a, row, column, "get");
  if (place < 0) return 0.0;
  return with_csr(a, [&](auto csr) {
    const auto* number = csr.values + place;
    return std::complex<double>(fetch(exec, number), a.is_complex() ? fetch(exec, number + 1) : 0);
  });
}

bool is_stored(const Executor& exec, const Matrix& a, Index row, Index column) {
  return find(exec, a, row, column, "is_stored") >= 0;
}

Matrix with_entry(const Executor& exec, const Matrix& a, Index row, Index column) {
  if (find(exec, a, row, column, "with_entry") >= 0) return with_precision(exec, a, a.precision());
  const Index block_row = row / a.block().rows;
  const Index block_column = column / a.block().columns;
  const float zero = 0;
  const Triplets triplet{View<const Index, 1>(&block_row, {1}),
                         View<const Index, 1>(&block_column, {1}),
                         View<const float, 2>(&zero, {a.block().rows, a.block().columns}, {0, 0})};
  const Assembled single = from_triplets(exec.host(), triplet, a.shape(), {.block = a.block()});
  return add(exec, a, to_device(exec, single.matrix));
}

void set(const Executor& exec, Matrix& a, Index row, Index column, std::complex<double> value) {
  require(a.is_complex() || value.imag() == 0.0,
          "set: the matrix is real, but the number has the imaginary part ", value.imag());
  Index place = find(exec, a, row, column, "set");
  if (place < 0 || a.is_borrowed()) {
    a = with_entry(exec, a, row, column);
    place = find(exec, a, row, column, "set");
  }
  with_csr(a, [&]<class T, class I>(Csr<T, I>) {
    const std::array number{static_cast<T>(value.real()), static_cast<T>(value.imag())};
    copy_bytes(exec, number.data(), Device{}, a.values<T>().data() + place, a.device(),
               sizeof(T) * a.parts());
  });
}

}  // namespace amorpha::sparse
