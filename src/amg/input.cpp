#include "amg/input.hpp"

#include "amg/kernels.hpp"

namespace amorpha::amg {

void check_finite(const Executor& exec, View<const double, 2> numbers, std::string_view operation,
                  std::string_view name) {
  dispatch(exec, [&]<class Backend>(Backend backend) {
    VectorKernels<Backend>::check(backend, numbers, operation, name);
  });
}

void check_fit(const Executor& exec, View<const Node, 1> aggregates,
               std::array<Index, 2> candidates, Index block_size, int parts) {
  const auto [rows, count] = candidates;
  require_on_device(exec, aggregates, "fit_candidates", "the aggregates");
  check_block_size(block_size, "fit_candidates");
  require(rows == aggregates.size() * block_size, "fit_candidates: there are ", aggregates.size(),
          " nodes of ", block_size, " rows each, but the candidates have ", rows, " rows");
  require(rows <= sparse::narrow_limit() / parts, "fit_candidates: there are ", rows,
          " rows, but the limit is ", sparse::narrow_limit() / parts);
  require(count >= 1 && count <= max_candidates / parts, "fit_candidates: there are ", count,
          " candidates, but there must be 1 to ", max_candidates / parts);
}

void check_tentative(const Executor& exec, const Matrix& a, const Matrix& q, sparse::Shape r) {
  sparse::check_device(exec, q, "smooth_prolongator");
  require(q.shape().rows == a.shape().rows, "smooth_prolongator: the matrix has ", a.shape().rows,
          " rows, but q has ", q.shape().rows);
  const sparse::Shape needed{q.shape().columns, q.block().columns};
  require(needed.columns <= max_candidates && needed == r, "smooth_prolongator: r is ",
          sparse::shape_text(r), " and q is a ", sparse::describe(q),
          ", but they must be as fit_candidates gives them");
}

void check_block_size(Index block_size, std::string_view operation) {
  require(block_size >= 1 && block_size <= max_block_size, operation, ": the block size is ",
          block_size, ", but must be 1 to ", max_block_size);
}

void check_threshold(double threshold, std::string_view operation) {
  require(threshold >= 0.0 && threshold <= 1.0, operation, ": the threshold is ", threshold,
          ", but must be 0 to 1");
}

SharedMatrix in_float64(const Executor& exec, SharedMatrix a, std::string_view operation) {
  sparse::check_device(exec, *a, operation);
  require(std::max({a->shape().rows, a->shape().columns, a->entries()}) <= sparse::narrow_limit(),
          operation, ": the matrix is ", sparse::shape_text(a->shape()), " with ", a->entries(),
          " entries, but multigrid takes at most ", sparse::narrow_limit(), " of each");
  if (a->has_wide_indices()) a = std::make_shared<Matrix>(sparse::with_other_indices(exec, *a));
  if (a->precision() == sparse::Precision::float64) return a;
  return std::make_shared<Matrix>(sparse::with_precision(exec, *a, sparse::Precision::float64));
}

SharedMatrix in_nodes(const Executor& exec, SharedMatrix a, Index block_size,
                      std::string_view operation) {
  const sparse::Shape shape = a->shape();
  require(shape.rows == shape.columns, operation, ": the matrix is ", sparse::shape_text(shape),
          ", but must be square");
  check_block_size(block_size, operation);
  require(shape.rows % block_size == 0, operation, ": the block size ", block_size,
          " does not divide the matrix's ", shape.rows, " rows");
  sparse::check_device(exec, *a, operation);
  const sparse::Shape own = a->block();
  if (block_size == 1 && own.rows == own.columns && own.rows * a->parts() <= max_block_size) {
    block_size = own.rows;
  }
  if (const sparse::Shape block{block_size, block_size}; own != block) {
    a = std::make_shared<Matrix>(sparse::with_blocks(exec, *a, block));
  }
  return in_float64(exec, std::move(a), operation);
}

}  // namespace amorpha::amg
