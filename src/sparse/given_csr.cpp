#include <amorpha/sparse/assembly.hpp>

#include "core/cpu_backend.hpp"
#include "sparse/given_csr_impl.hpp"

namespace amorpha::sparse {

extern template struct GivenCsrKernels<Cuda>;

namespace {

template <class T>
Storage<T> borrowed(const Executor& exec, const AnyView& array, std::string_view what,
                    const std::shared_ptr<const void>& owner) {
  constexpr Index size = sizeof(T);
  const Numbers numbers(exec, array, concat("borrow_csr: the ", what));
  require(numbers.size() < 2 || numbers.single_stride() == size, "borrow_csr: the ", what,
          " have gaps or are not row-major; from_csr takes a copy");
  const std::size_t alignment = exec.is_cuda() ? 16 : sizeof(T);  // A GPU loads vectors.
  require(array.empty() || reinterpret_cast<std::uintptr_t>(array.data) % alignment == 0,
          "borrow_csr: the ", what, " are not aligned to ", alignment,
          " bytes; from_csr takes a copy");
  T* data = const_cast<T*>(static_cast<const T*>(array.data));
  return {View<T, 1>(data, {numbers.size()}, {size}, exec.device()), owner};
}

}  // namespace

Matrix borrow_csr(const Executor& exec, const AnyView& offsets, const AnyView& columns,
                  const AnyView& values, Shape shape, const BorrowOptions& options) {
  const Shape entries = in_entries(shape, options.block, "borrow_csr");
  require(offsets.size() == entries.rows + 1, "borrow_csr: ", entries.rows, " rows need ",
          entries.rows + 1, " offsets, but there are ", offsets.size());
  const Index stored = columns.size() * options.block.rows * options.block.columns;
  require(values.size() == stored, "borrow_csr: the columns need ", stored,
          " values, but there are ", values.size());
  const bool is_wide = offsets.type == NumberType::int64;
  require(columns.type == offsets.type && (is_wide || offsets.type == NumberType::int32),
          "borrow_csr: the offsets and columns must both be int32 or both int64; from_csr ",
          "converts a copy");
  require(is_wide || std::max(shape.rows, shape.columns) <= narrow_limit(), "borrow_csr: a ",
          shape_text(shape), " matrix needs int64 indices");
  const AnyView parts = parts_of(values);
  require(parts.type == NumberType::float32 || parts.type == NumberType::float64,
          "borrow_csr: the values must be floats or complex; from_csr converts a copy");

  const auto indices = [&](const AnyView& array, std::string_view what) -> StoredIndices {
    if (is_wide) return borrowed<std::int64_t>(exec, array, what, options.owner);
    return borrowed<std::int32_t>(exec, array, what, options.owner);
  };
  StoredIndices kept_offsets = indices(offsets, "offsets");
  StoredIndices kept_columns = indices(columns, "columns");
  StoredValues kept_values =
      parts.type == NumberType::float32
          ? StoredValues(borrowed<float>(exec, parts, "values", options.owner))
          : StoredValues(borrowed<double>(exec, parts, "values", options.owner));
  dispatch(exec, [&]<class Backend>(Backend backend) {
    GivenCsrKernels<Backend>::check(backend, entries, kept_offsets, kept_columns);
  });
  return {make_pattern(exec, entries, std::move(kept_offsets), std::move(kept_columns)),
          options.block, std::move(kept_values), values.is_complex()};
}

Matrix with_values(const Executor& exec, const Matrix& a, const AnyView& values) {
  check_device(exec, a, "with_values");
  require(values.size() == a.stored(), "with_values: the matrix stores ", a.stored(),
          " numbers, but there are ", values.size(), " values");
  const Numbers parts(exec, parts_of(values), "with_values: the values");
  Values packed = dispatch(exec, [&]<class Backend>(Backend backend) {
    return GivenCsrKernels<Backend>::packed(backend, parts);
  });
  return {a.pattern(), a.block(), std::move(packed), values.is_complex()};
}

}  // namespace amorpha::sparse
