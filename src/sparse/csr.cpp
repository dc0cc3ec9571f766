#include "sparse/csr.hpp"

#include <algorithm>
#include <amorpha/sparse/algebra.hpp>
#include <atomic>

namespace amorpha::sparse {
namespace {

std::atomic<Index> largest_narrow_size = std::numeric_limits<std::int32_t>::max();

/// A matrix, or a converted copy that stands in for it.
class Operand {
 public:
  explicit Operand(const Matrix& given) : given_(given) {}

  const Matrix& operator*() const { return copy_ ? *copy_ : given_; }
  const Matrix* operator->() const { return &**this; }
  void replace(Matrix copy) { copy_ = std::move(copy); }

 private:
  const Matrix& given_;
  std::optional<Matrix> copy_;
};

}  // namespace

Index narrow_limit() { return largest_narrow_size; }

void set_narrow_limit(Index limit) { largest_narrow_size = limit; }

void check_device(const Executor& exec, const Matrix& a, std::string_view operation) {
  require(a.device() == exec.device(), operation, ": the matrix is on ", a.device().name(),
          ", but the executor runs on ", exec.device().name());
}

void check_real(const Matrix& a) {
  require(!a.is_complex(), "the matrix must hold real numbers, but holds ",
          a.precision() == Precision::float32 ? "complex64" : "complex128");
}

std::string shape_text(Shape shape) { return concat(shape.rows, " × ", shape.columns); }

Matrix in_common_form(const Executor& exec, const Matrix& a, const Matrix& b, bool blocks_fit,
                      const BinaryOperation& operation) {
  const Precision precision = std::max(a.precision(), b.precision());
  std::array operands{Operand(a), Operand(b)};
  auto& [left, right] = operands;
  for (Operand& operand : operands) {
    if (operand->precision() != precision)
      operand.replace(with_precision(exec, *operand, precision));
    if (!blocks_fit && operand->has_blocks()) operand.replace(without_blocks(exec, *operand));
  }
  if (!left->has_wide_indices() && !right->has_wide_indices()) {
    if (std::optional<Matrix> result = operation(*left, *right)) return std::move(*result);
  }
  for (Operand& operand : operands) {
    if (!operand->has_wide_indices()) operand.replace(with_other_indices(exec, *operand));
  }
  return operation(*left, *right).value();
}

}  // namespace amorpha::sparse
