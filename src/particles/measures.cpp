#include "core/cpu_backend.hpp"
#include "particles/measures_impl.hpp"

namespace amorpha::particles {

extern template struct MeasureKernels<Cuda>;

namespace {

void check_gradient(const Executor& exec, View<const double, 3> gradient,
                    std::string_view operation) {
  const Index dimension = gradient.extent(1);
  require(dimension == gradient.extent(2) && dimension >= 1 && dimension <= Index{max_dimension},
          operation, ": the gradients are ", dimension, " by ", gradient.extent(2),
          ", but must be square with 1 to ", max_dimension, " rows");
  require_on_device(exec, gradient, operation, "the gradients");
}

void measure(const Executor& exec, View<const double, 3> gradient, const MeasureOutputs& outputs,
             std::string_view operation) {
  check_gradient(exec, gradient, operation);
  dispatch(exec, [&]<class Backend>(Backend backend) {
    MeasureKernels<Backend>::strain(backend, gradient, outputs);
  });
}

}  // namespace

Array<double, 3> green_strain(const Executor& exec, View<const double, 3> gradient) {
  Array<double, 3> result(exec, gradient.shape());
  measure(exec, gradient, {.green = result.view()}, "green_strain");
  return result;
}

Array<double, 1> shear_strain(const Executor& exec, View<const double, 3> gradient) {
  Array<double, 1> result(exec, {gradient.extent(0)});
  measure(exec, gradient, {.shear = result.view()}, "shear_strain");
  return result;
}

Array<double, 1> volumetric_strain(const Executor& exec, View<const double, 3> gradient) {
  Array<double, 1> result(exec, {gradient.extent(0)});
  measure(exec, gradient, {.volumetric = result.view()}, "volumetric_strain");
  return result;
}

PolarDecomposition polar_decomposition(const Executor& exec, View<const double, 3> gradient) {
  check_gradient(exec, gradient, "polar_decomposition");
  PolarDecomposition result{.rotation = Array<double, 3>(exec, gradient.shape()),
                            .stretch = Array<double, 3>(exec, gradient.shape())};
  dispatch(exec, [&]<class Backend>(Backend backend) {
    MeasureKernels<Backend>::polar(backend, gradient, result);
  });
  return result;
}

}  // namespace amorpha::particles
