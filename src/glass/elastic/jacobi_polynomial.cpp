#include "glass/elastic/jacobi_polynomial.hpp"

#include "core/cpu_backend.hpp"
#include "glass/elastic/first_shell_impl.hpp"

namespace amorpha::glass {

extern template struct ShellKernels<Cuda, 2>;
extern template struct ShellKernels<Cuda, 3>;

Springs first_shell(const Executor& exec, const Springs& springs, double least_share) {
  return with_kernels<ShellKernels>(exec, springs.dimension, [&](auto kernels, auto backend) {
    return kernels.first_shell(backend, springs, least_share);
  });
}

Springs first_shell(const Executor& exec, const Bonds& bonds, double overlap, double gap,
                    double least_share) {
  return with_kernels<ShellKernels>(exec, bonds.dimension, [&](auto kernels, auto backend) {
    return kernels.first_shell(backend, kernels.unstressed(backend, bonds, overlap, gap),
                               least_share);
  });
}

JacobiPolynomial::JacobiPolynomial(const Executor& exec, const Springs& springs,
                                   const std::int32_t* held, double anchor, double shift, int width)
    : exec_(exec),
      springs_(springs),
      inverses_(with_kernels<ShellKernels>(exec, springs.dimension,
                                           [&](auto kernels, auto backend) {
                                             return kernels.diagonal_inverses(backend, springs,
                                                                              held, anchor, shift);
                                           })),
      spare_(exec, 1, springs.lines(), width) {}

// From zero, for eigenvalues up to 2. Each iterate replaces the one before the last.
void JacobiPolynomial::operator()(const Panels& r, const Panels& z, int steps,
                                  double lowest) const {
  constexpr double high = 2.0;
  const double low = lowest / (steps * steps);
  const double middle = (high + low) / 2.0;
  const double radius = (high - low) / 2.0;
  Panels x = steps % 2 == 1 ? z : spare_.all();
  Panels other = steps % 2 == 1 ? spare_.all() : z;
  jacobi_step(exec_, springs_, {.r = r, .inverses = inverses_.data(), .of_update = 1.0 / middle},
              x);
  double rho = radius / middle;
  for (int step = 1; step < steps; ++step) {
    const double next = 1.0 / (2.0 * middle / radius - rho);
    jacobi_step(exec_, springs_,
                {r, inverses_.data(), x.data, 1.0 + next * rho, step == 1 ? 0.0 : -next * rho,
                 2.0 * next / radius},
                other);
    std::swap(x, other);
    rho = next;
  }
}

}  // namespace amorpha::glass
