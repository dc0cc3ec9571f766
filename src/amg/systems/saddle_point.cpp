#include "amg/systems/saddle_point.hpp"

#include <amorpha/sparse/algebra.hpp>

#include "amg/combine.hpp"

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

/// Finds ω ≥ 0, and α ≥ 0 or a complex α, that minimize Σ |s − S (ω Δ⁻¹ + α L⁻¹) s|² / |s|² over
/// some s = S p, in the norm of Δ⁻¹. Each p is L⁻¹ Δ times the one before.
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

/// 2 or 3 if blocks of that size are nearly full, as when a stress couples a velocity's components.
Index natural_block_size(const Executor& exec, const Matrix& a) {
  for (const Index side : {3, 2}) {
    if (a.shape().rows % side != 0) continue;
    if (10 * sparse::with_blocks(exec, a, {side, side}).stored() <= 13 * a.stored()) return side;
  }
  return 1;
}

Array<Node, 1> joined(const Executor& exec, const Array<Node, 1>& first,
                      const Array<Node, 1>& second) {
  Array<Node, 1> both(exec, {first.size() + second.size()});
  Node* to = both.data();
  for (const Array<Node, 1>* part : {&first, &second}) {
    copy_bytes(exec, part->data(), exec.device(), to, exec.device(),
               static_cast<std::size_t>(part->size()) * sizeof(Node));
    to += part->size();
  }
  return both;
}

Census signs_of(const Executor& exec, const Matrix& a) {
  return with_row_kernels(exec,
                          [&](auto kernels, auto on) { return kernels.diagonal_census(on, a); });
}

}  // namespace

std::shared_ptr<SaddlePoint> saddle_point_of(const Executor& exec, const SaddlePointInput& input) {
  const Matrix& k = input.k;
  const Index rows = k.shape().rows;
  const RowKind* kinds = input.constraints.kinds;
  const RowKind kind = input.constraints.kind;
  const auto arrange = [&](const Grouping& grouping) {
    return with_row_kernels(
        exec, [&](auto kernels, auto on) { return kernels.arrange(on, rows, grouping); });
  };
  const auto diagonal = [&](const Matrix& a, bool inverts, const Node* sources = nullptr) {
    return with_row_kernels(exec, [&](auto kernels, auto on) {
      return kernels.diagonal(on, a, inverts, sources == nullptr ? nullptr : kinds, sources);
    });
  };
  if (2 * input.census.of(kind) > rows) return nullptr;
  Grouping others = input.constraints;
  others.takes_others = true;
  const Arrangement primal = arrange(others);
  const Array<Node, 1> constraints = arrange({.nodes = {}, .kinds = kinds, .kind = kind}).sources;
  Matrix g = selected(exec, k, primal.sources, constraints);
  Matrix b = selected(exec, k, constraints, primal.sources);
  // An unknown that is in very many constraints would make L dense.
  constexpr double most_terms = 200.0;
  const double terms = with_row_kernels(exec, [&](auto kernels, auto on) {
    return kernels.product_terms(on, g, sparse::transpose(exec, b));
  });
  if (terms > most_terms * static_cast<double>(k.stored())) return nullptr;

  Matrix a = selected(exec, k, primal.sources, primal.sources);
  if (primal.sources.size() + constraints.size() > rows) a = filled(exec, a, input.census);
  const Matrix inverse = diagonal(a, true, primal.sources.data());
  Matrix divided_g = sparse::multiply(exec, inverse, g);
  Matrix l = sparse::multiply(exec, b, divided_g);
  // If C has a diagonal, then it must add to that of B D⁻¹ G, or some equations merely changed
  // sign.
  const Census signs = signs_of(exec, l);
  if (signs.of(RowKind::zero_diagonal) > 0 || signs.of(kind) > 0) return nullptr;
  Matrix c = selected(exec, k, constraints, constraints);
  l = sparse::subtract(exec, l, c);

  const bool has_nodes = primal.block_size > 1;
  const Index block_size = has_nodes ? primal.block_size : natural_block_size(exec, a);
  const Array<double, 2> near_null =
      real_candidates(exec, input.near_null, primal.sources, k.parts());
  HierarchyOptions options = input.options;
  options.near_null = near_null.view();
  const Matrix delta = real_form(exec, diagonal(l, false));
  Matrix inverse_delta = real_form(exec, diagonal(l, true));
  const auto multigrid = [&](Matrix matrix, Index side, const HierarchyOptions& with) {
    const auto shared = std::make_shared<Matrix>(std::move(matrix));
    return build(exec, in_real_nodes(exec, shared, side, "multigrid"), with, input.is_kept);
  };
  std::shared_ptr<SaddlePoint> saddle;
  try {
    saddle =
        std::make_shared<SaddlePoint>(SaddlePoint{k.parts(),
                                                  {joined(exec, primal.sources, constraints), {}},
                                                  multigrid(std::move(a), block_size, options),
                                                  multigrid(std::move(l), 1, {}),
                                                  real_form(exec, std::move(g)),
                                                  std::move(inverse_delta)});
  } catch (const BadRow&) {
    return nullptr;  // L overflowed, or C cancelled its diagonal.
  }
  saddle->map.places = with_row_kernels(
      exec, [&](auto kernels, auto on) { return kernels.places(on, saddle->map.sources, rows); });
  // In a complex A the skew part is damping, which the fitted terms cover.
  if (saddle->primal.survey.sign == 0.0 && !k.is_complex()) {
    const Matrix& nodes = *saddle->primal.a;
    saddle->convection.push_back(std::move(divided_g));
    saddle->convection.push_back(
        sparse::scale(exec, sparse::subtract(exec, nodes, sparse::transpose(exec, nodes)), 0.5));
    saddle->convection.push_back(sparse::multiply(exec, b, inverse));
  }
  fit_weights(exec, *saddle, real_form(exec, std::move(b)), real_form(exec, std::move(c)), delta);
  return saddle;
}

void write_constraint_scales(const Executor& exec, const SaddlePoint& saddle, double* scales) {
  const Node* rows = saddle.map.sources.data() + saddle.gradient.shape().rows / saddle.parts;
  with_row_kernels(exec, [&](auto kernels, auto on) {
    kernels.write_scales(on, *saddle.laplacian.a, saddle.parts, rows, scales);
  });
}

std::unique_ptr<Preconditioner> block_preconditioner(const Executor& exec,
                                                     const SaddlePoint& saddle) {
  return std::make_unique<BlockTriangle>(exec, saddle);
}

void detach(const Executor& exec, SaddlePoint& saddle) {
  for (Multigrid* data : {&saddle.primal, &saddle.laplacian}) {
    detach(exec, *data);
    std::const_pointer_cast<Matrix>(data->a)->detach_from_stream();
  }
  saddle.map.sources.detach_from_stream();
  saddle.map.places.detach_from_stream();
  saddle.gradient.detach_from_stream();
  saddle.inverse_diagonal.detach_from_stream();
  for (Matrix& matrix : saddle.convection) matrix.detach_from_stream();
}

}  // namespace amorpha::amg
