#include <amorpha/sparse/algebra.hpp>

#include "core/cpu_backend.hpp"
#include "sparse/complex_impl.hpp"

namespace amorpha::sparse {

extern template struct ComplexKernels<Cuda>;

namespace {

Matrix map_numbers(const Executor& exec, const Matrix& a, NumberMap how, std::string_view operation,
                   Complex<double> factor = {1.0, 0.0}) {
  check_device(exec, a, operation);
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return ComplexKernels<Backend>::map(backend, a, how, factor);
  });
}

}  // namespace

Matrix real_part(const Executor& exec, const Matrix& a) {
  return map_numbers(exec, a, NumberMap::real_part, "real_part");
}

Matrix imaginary_part(const Executor& exec, const Matrix& a) {
  return map_numbers(exec, a, NumberMap::imaginary_part, "imaginary_part");
}

Matrix with_complex(const Executor& exec, const Matrix& a) {
  return map_numbers(exec, a, NumberMap::identity, "with_complex");
}

Matrix conjugate(const Executor& exec, const Matrix& a) {
  const NumberMap how = a.is_complex() ? NumberMap::conjugate : NumberMap::real_part;
  return map_numbers(exec, a, how, "conjugate");
}

Matrix scale(const Executor& exec, const Matrix& a, std::complex<double> factor) {
  return map_numbers(exec, a, NumberMap::scaled, "scale", {factor.real(), factor.imag()});
}

Matrix as_real(const Executor& exec, const Matrix& a) {
  return map_numbers(exec, a, NumberMap::real_block, "as_real");
}

Matrix as_right_factor(const Executor& exec, const Matrix& a) {
  return map_numbers(exec, a, NumberMap::transposed_real_block, "multiply");
}

Matrix as_complex(const Executor& exec, const Matrix& real_blocks) {
  check_device(exec, real_blocks, "as_complex");
  const Shape block = real_blocks.block();
  require(!real_blocks.is_complex() && block.rows % 2 == 0 && block.columns % 2 == 0,
          "as_complex: it needs real blocks with even sides, but got a ", describe(real_blocks));
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return ComplexKernels<Backend>::from_real_blocks(backend, real_blocks);
  });
}

}  // namespace amorpha::sparse
