// Applies the preconditioner of saddle_point.hpp, and fits its weights.

#include "amg/combine.hpp"
#include "amg/systems/saddle_point.hpp"

namespace amorpha::amg {
namespace {

void apply_matrix(const Executor& exec, const Matrix& a, const double* x,
                  Combination<double> combination, double* out) {
  dispatch(exec, [&](auto backend) { combine<double>(backend, a, x, combination, out); });
}

template <class T>
View<T, 3> packed_numbers(const Executor& exec, T* data, Index rows, Index parts) {
  return {data, {rows, 1, parts}, View<T, 3>::packed_strides({rows, 1, parts}), exec.device()};
}

/// For a vector on the constraints. `to` may be `from`.
void scale_numbers(const Executor& exec, const SaddlePoint& saddle, Phase factor,
                   const double* from, double* to) {
  const Index rows = saddle.gradient.shape().columns / saddle.parts;
  gather_rows(exec, packed_numbers(exec, from, rows, saddle.parts), nullptr, factor,
              packed_numbers(exec, to, rows, saddle.parts));
}

/// A cycle for vectors of any size.
class ScaledCycle {
 public:
  ScaledCycle(const Executor& exec, const Multigrid& data)
      : rows_(data.a->shape().rows), cycle_(cycle_of(exec, data)) {}

  /// z may be r.
  void operator()(const Executor& exec, const double* r, double* z) {
    const Parts vector = packed_numbers(exec, r, rows_, 1);
    const double size =
        with_row_kernels(exec, [&](auto kernels, auto on) { return kernels.largest(on, vector); });
    apply_in_float64(exec, *cycle_, rows_, r, z, std::clamp(size, 1e-300, 1e300));
  }

 private:
  Index rows_;
  std::unique_ptr<Preconditioner> cycle_;
};

class BlockTriangle : public PlainPreconditioner {
 public:
  BlockTriangle(const Executor& exec, const SaddlePoint& saddle)
      : PlainPreconditioner(exec, saddle.map.places.size() * saddle.parts),
        saddle_(saddle),
        primal_(exec, saddle.primal),
        laplacian_(exec, saddle.laplacian),
        vectors_(exec, {3, saddle.map.sources.size() * saddle.parts}) {}

 protected:
  void solve(const Executor& exec, const double* r, double* z) override {
    const Index split = saddle_.gradient.shape().rows;
    double* f = vectors_.data();
    double* u = f + vectors_.extent(1);
    double* spare = u + vectors_.extent(1);
    double* g = f + split;
    double* p = u + split;
    double* y = spare + split;
    move(exec, r, saddle_.map.places.size(), saddle_.map.sources, f);

    const Phase alpha = saddle_.alpha;
    const bool has_inertia = alpha.real != 0.0 || alpha.imaginary != 0.0;
    const bool has_convection = !saddle_.convection.empty();
    if (has_inertia || has_convection) laplacian_(exec, g, y);
    if (has_convection) {
      apply_matrix(exec, saddle_.convection[0], y, {}, u);
      apply_matrix(exec, saddle_.convection[1], u, {}, spare);
      apply_matrix(exec, saddle_.convection[2], spare, {1.0, 0.0, alpha.real, g}, y);
      laplacian_(exec, y, y);
    } else if (has_inertia) {
      scale_numbers(exec, saddle_, alpha, y, y);
    }
    apply_matrix(exec, saddle_.inverse_diagonal, g,
                 {-saddle_.omega, 0.0, -1.0, has_inertia || has_convection ? y : nullptr}, p);
    apply_matrix(exec, saddle_.gradient, p, {-1.0, 0.0, 1.0, f}, u);
    primal_(exec, u, u);
    move(exec, u, saddle_.map.sources.size(), saddle_.map.places, z);
  }

 private:
  void move(const Executor& exec, const double* from, Index rows, const Array<Node, 1>& sources,
            double* to) const {
    gather_rows(exec, packed_numbers(exec, from, rows, saddle_.parts), sources.data(), {},
                packed_numbers(exec, to, sources.size(), saddle_.parts));
  }

  const SaddlePoint& saddle_;
  ScaledCycle primal_;
  ScaledCycle laplacian_;
  Array<double, 2> vectors_;
};

}  // namespace

void fit_weights(const Executor& exec, SaddlePoint& saddle, const Matrix& b, const Matrix& c,
                 const Matrix& diagonal) {
  const Index n = saddle.gradient.shape().rows;
  const Index m = saddle.gradient.shape().columns;
  ScaledCycle primal(exec, saddle.primal);
  ScaledCycle laplacian(exec, saddle.laplacian);
  Array<double, 1> u(exec, {n});
  std::array<Array<double, 1>, 7> vectors;
  for (Array<double, 1>& vector : vectors) vector = Array<double, 1>(exec, {m});
  double* scales = vectors[0].data();
  double* p = vectors[1].data();
  double* s = vectors[2].data();
  double* first = vectors[3].data();
  double* second = vectors[4].data();
  double* between = vectors[5].data();
  double* stabilization = vectors[6].data();
  const auto schur = [&](const double* from, double* to) {
    apply_matrix(exec, saddle.gradient, from, {}, u.data());
    primal(exec, u.data(), u.data());
    apply_matrix(exec, c, from, {}, stabilization);
    apply_matrix(exec, b, u.data(), {1.0, 0.0, -1.0, stabilization}, to);
  };
  const auto dot = [&](const double* x, const double* y) {
    return with_row_kernels(
        exec, [&](auto kernels, auto on) { return kernels.scaled_dot(on, m, scales, x, y); });
  };
  with_row_kernels(exec, [&](auto kernels, auto on) {
    kernels.write_scales(on, *saddle.laplacian.a, saddle.parts, nullptr, scales);
    kernels.write_noise(on, m, scales, between);
  });
  apply_matrix(exec, *saddle.laplacian.a, between, {}, s);
  apply_matrix(exec, saddle.inverse_diagonal, s, {}, p);

  std::array<double, 7> sums{};
  for (int probe = 0; probe < 3; ++probe) {
    if (probe > 0) {
      apply_matrix(exec, diagonal, p, {}, between);
      laplacian(exec, between, p);
    }
    schur(p, s);
    apply_matrix(exec, saddle.inverse_diagonal, s, {}, between);
    schur(between, first);
    laplacian(exec, s, between);
    schur(between, second);
    scale_numbers(exec, saddle, {0.0, 1.0}, second, between);  // It is 0 for real numbers.
    const double square = dot(s, s);
    const std::array terms{dot(first, first),  dot(first, s),  dot(second, second),
                           dot(second, first), dot(second, s), dot(between, first),
                           dot(between, s)};
    for (std::size_t k = 0; k < sums.size(); ++k) sums.at(k) += terms.at(k) / square;
  }
  // The normal equations, for a = S Δ⁻¹ s and b = S L⁻¹ s.
  const double aa = sums[0];
  const double as = sums[1];
  const double bb = sums[2];
  const std::complex ba(sums[3], sums[5]);
  const std::complex bs(sums[4], sums[6]);
  const double determinant = aa * bb - std::norm(ba);
  const double omega = std::max(0.0, (bb * as - (std::conj(ba) * bs).real()) / determinant);
  const std::complex<double> alpha = (bs - omega * ba) / bb;
  if (determinant > 1e-6 * aa * bb && (alpha.real() > 0.0 || saddle.parts == 2)) {
    saddle.omega = omega;
    saddle.alpha = {alpha.real(), alpha.imag()};
  } else if (as > 0.0 && std::isfinite(as / aa)) {
    saddle.omega = as / aa;
  }
}

std::unique_ptr<Preconditioner> block_preconditioner(const Executor& exec,
                                                     const SaddlePoint& saddle) {
  return std::make_unique<BlockTriangle>(exec, saddle);
}

}  // namespace amorpha::amg
