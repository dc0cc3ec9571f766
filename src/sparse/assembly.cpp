#include <amorpha/sparse/algebra.hpp>
#include <bit>
#include <cmath>

#include "core/cpu_backend.hpp"
#include "sparse/assembly_direct.hpp"

namespace amorpha::sparse {

extern template struct AssemblyKernels<Cuda>;

namespace {

/// Why a number is not an index below `count`, or nothing if it is one.
template <class T>
std::string fault_of(T number, Index count, std::string_view what) {
  const Index index = as_index(number);
  if (index >= 0 && index < count) return "";
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(number) || number != std::floor(number)) {
      return "an index must be a whole number; check which field is which";
    }
    if (number >= first_inexact<T>) {
      return sizeof(T) == 4 ? "float32 holds only indices below 16777216 exactly; use integers"
                            : "float64 holds only indices below 2^53 exactly; use integers";
    }
  }
  return concat("the matrix has ", count, " ", what, "s; indices start at 0");
}

void check_index(const Executor& exec, const Numbers& numbers, Index place, Index count,
                 std::string_view what) {
  const std::string fault = with_type(numbers.type(), [&](auto number) {
    copy_bytes(exec, numbers.address(place), exec.device(), &number, Device{}, sizeof number);
    return fault_of(number, count, what);
  });
  require(fault.empty(), "from_triplets: triplet ", place, " has ", what, " ",
          numbers.text(exec, place), ", but ", fault);
}

int bits_below(Index count) {
  return static_cast<int>(
      std::bit_width(static_cast<std::uint64_t>(std::max<Index>(count - 1, 0))));
}

Numbers checked_values(const Executor& exec, const AnyView& values, Index triplets, Shape block) {
  const Index area = block.rows * block.columns;
  require(values.size() % area == 0 && values.size() / area == triplets,
          "from_triplets: there are ", triplets, " triplets",
          area > 1 ? " with " + shape_text(block) + " blocks" : "", ", but ", values.size(),
          " values");
  return {exec, parts_of(values), "from_triplets: the values"};
}

std::optional<Numbers> checked_mask(const Executor& exec, const AssemblyOptions& options,
                                    Index triplets) {
  if (!options.mask) return std::nullopt;
  require(options.mask->size() == triplets, "from_triplets: there are ", triplets,
          " triplets, but the mask has ", options.mask->size(), " elements");
  return Numbers(exec, *options.mask, "from_triplets: the mask's elements", true);
}

/// Indices are complex where they share an array with complex values.
Numbers real_indices(const Executor& exec, const AnyView& indices, const AssemblyOptions& options,
                     std::string_view what) {
  const std::string name = concat("from_triplets: the ", what, "s");
  if (!indices.is_complex()) return {exec, indices, name};
  const Numbers imaginary(exec, one_part_of(indices, 1), name);
  const Index bad = dispatch(exec, [&]<class Backend>(Backend backend) {
    return AssemblyKernels<Backend>::first_nonzero(backend, imaginary,
                                                   checked_mask(exec, options, indices.size()));
  });
  require(bad == indices.size(), "from_triplets: the ", what, " of triplet ", bad,
          " has an imaginary part; check which field is which");
  return {exec, one_part_of(indices, 0), name};
}

Coordinates coordinates_of(const Executor& exec, const AnyView& rows, const AnyView& columns,
                           Shape shape, const AssemblyOptions& options) {
  const Shape entries = in_entries(shape, options.block, "from_triplets");
  require(rows.size() == columns.size(), "from_triplets: there are ", rows.size(),
          " row indices, but ", columns.size(), " column indices");
  return {.rows = real_indices(exec, rows, options, "row"),
          .columns = real_indices(exec, columns, options, "column"),
          .shape = entries,
          .row_bits = bits_below(entries.rows),
          .column_bits = bits_below(entries.columns)};
}

bool needs_wide_indices(Index triplets, Shape shape, const AssemblyOptions& options) {
  return options.wide_indices || std::max({shape.rows, shape.columns, triplets}) > narrow_limit();
}

}  // namespace

Shape in_entries(Shape shape, Shape block, std::string_view operation) {
  require(shape.rows >= 0 && shape.columns >= 0, operation, ": the shape is ", shape_text(shape),
          ", but must not be negative");
  require(std::min(block.rows, block.columns) > 0 &&
              std::max(block.rows, block.columns) <= max_block_side,
          operation, ": the blocks are ", shape_text(block), ", but must have 1 to ",
          max_block_side, " rows and columns");
  require(shape.rows % block.rows == 0 && shape.columns % block.columns == 0, operation,
          ": blocks of ", shape_text(block), " do not divide the shape ", shape_text(shape),
          ", which counts numbers and not blocks");
  constexpr int most_key_bits = 62;
  require(bits_below(shape.rows) + bits_below(shape.columns) <= most_key_bits, operation,
          ": the shape is ", shape_text(shape),
          ", but a row and a column together may take at most ", most_key_bits, " bits");
  return {shape.rows / block.rows, shape.columns / block.columns};
}

void refuse_triplet(const Executor& exec, const Coordinates& coordinates, Index place) {
  check_index(exec, coordinates.rows, place, coordinates.shape.rows, "row");
  check_index(exec, coordinates.columns, place, coordinates.shape.columns, "column");
  throw InvalidArgument("from_triplets: the triplets changed while they were being read");
}

AssemblyPlan::AssemblyPlan(const Executor& exec, const AnyView& rows, const AnyView& columns,
                           Shape shape, const AssemblyOptions& options) {
  const Coordinates coordinates = coordinates_of(exec, rows, columns, shape, options);
  const bool is_wide = needs_wide_indices(rows.size(), shape, options);
  auto data = std::make_shared<Data>();
  data->options = options;
  data->options.mask.reset();  // It is only borrowed.
  dispatch(exec, [&]<class Backend>(Backend backend) {
    AssemblyKernels<Backend>::group(backend, coordinates, checked_mask(exec, options, rows.size()),
                                    is_wide, *data);
  });
  for (Indices* indices : {&data->order, &data->starts}) {
    std::visit([](auto& array) { array.detach_from_stream(); }, *indices);
  }
  data_ = std::move(data);
}

Index AssemblyPlan::triplets() const { return data_->given; }

Index AssemblyPlan::merged() const { return data_->triplets - data_->entries; }

Matrix AssemblyPlan::assemble(const Executor& exec, const AnyView& values) const {
  const Shape block = data_->options.block;
  const Numbers parts = checked_values(exec, values, triplets(), block);
  const Index size = data_->entries * block.rows * block.columns * (values.is_complex() ? 2 : 1);
  Matrix matrix(data_->pattern, block,
                parts.type() == NumberType::float32 ? Values(Array<float, 1>(exec, {size}))
                                                    : Values(Array<double, 1>(exec, {size})),
                values.is_complex());
  refill(exec, values, matrix);
  return matrix;
}

void AssemblyPlan::refill(const Executor& exec, const AnyView& values, Matrix& matrix) const {
  require(matrix.pattern() == data_->pattern && matrix.block() == data_->options.block,
          "refill: the matrix was not made by this plan, or has gained entries since");
  check_device(exec, matrix, "refill");
  const Numbers numbers = checked_values(exec, values, triplets(), matrix.block());
  require(matrix.is_complex() || !values.is_complex(),
          "refill: the matrix is real, but the values are complex; use assemble");
  if (matrix.is_complex() && !values.is_complex()) {
    Matrix real = real_part(exec, matrix);
    refill(exec, values, real);
    with_csr(with_complex(exec, real), [&]<class T, class I>(Csr<T, I> filled) {
      const View<T, 1> to = matrix.values<T>();
      copy_bytes(exec, filled.values, to.device(), to.data(), to.device(), sizeof(T) * to.size());
    });
    return;
  }
  dispatch(exec, [&]<class Backend>(Backend backend) {
    AssemblyKernels<Backend>::fill(backend, *data_, numbers, matrix);
  });
}

Assembled from_triplets(const Executor& exec, const Triplets& triplets, Shape shape,
                        const AssemblyOptions& options) {
  const Coordinates coordinates =
      coordinates_of(exec, triplets.rows, triplets.columns, shape, options);
  const Numbers values = checked_values(exec, triplets.values, triplets.rows.size(), options.block);
  if (!exec.is_cuda() && options.duplicates == Duplicates::sum && options.block == Shape{1, 1} &&
      !options.mask && !triplets.values.is_complex() &&
      !needs_wide_indices(values.size(), shape, options)) {
    if (auto assembled = assemble_directly(Cpu{exec}, coordinates, values)) {
      return std::move(*assembled);
    }
  }
  const AssemblyPlan plan(exec, triplets.rows, triplets.columns, shape, options);
  return {plan.assemble(exec, triplets.values), plan.merged()};
}

Indices rows_of_entries(const Executor& exec, const AnyView& offsets, Index entries) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return AssemblyKernels<Backend>::expand_offsets(
        backend, Numbers(exec, offsets, "from_csr: the offsets"), entries);
  });
}

Assembled from_csr(const Executor& exec, const AnyView& offsets, const AnyView& columns,
                   const AnyView& values, Shape shape, const AssemblyOptions& options) {
  const Index rows = in_entries(shape, options.block, "from_triplets").rows;
  require(offsets.size() == rows + 1, "from_csr: ", rows, " rows need ", rows + 1,
          " offsets, but there are ", offsets.size());
  const Indices row_of = rows_of_entries(exec, offsets, columns.size());
  return from_triplets(exec, {view_of(row_of), columns, values}, shape, options);
}

}  // namespace amorpha::sparse
