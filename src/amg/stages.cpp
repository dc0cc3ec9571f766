#include "amg/input.hpp"
#include "amg/kernels.hpp"
#include "amg/spectrum.hpp"
#include "amg/systems/complex_stages.hpp"

namespace amorpha::amg {
namespace {

/// The user's matrix, seen as the finest level of a hierarchy.
template <class Backend>
struct Finest {
  Finest(Backend where, const Matrix& given, Index block_size, std::string_view operation)
      : backend(where),
        a(in_nodes(backend.exec, borrowed(given), block_size, operation)),
        survey(SurveyKernels<Backend>::survey(backend, *a, operation)),
        scaling(DiagonalKernels<Backend>::best_scaling(backend, *a, survey.scales.data(),
                                                       survey.sign)) {}

  [[nodiscard]] Diagonal diagonal() const {
    const Array<double, 1> masses =
        DiagonalKernels<Backend>::finest_masses(backend, survey.diagonal);
    return DiagonalKernels<Backend>::block_diagonal(backend, *a, masses.data(), survey.sign);
  }

  [[nodiscard]] double radius(const Diagonal& blocks) const {
    return estimate_radius(backend.exec, {*a, survey.scales.data(), blocks, scaling, survey.sign,
                                          Stencil(backend.exec, *a)});
  }

  Backend backend;
  SharedMatrix a;
  Survey survey;
  Scaling scaling;
};

/// Whether A X b is b, for one b = A v with a noisy v.
template <class Backend>
bool inverts(Backend backend, const Matrix& a, const Array<double, 2>& inverse,
             const Array<double, 1>& masses) {
  using Vectors = VectorKernels<Backend>;
  constexpr double tolerance = 1e-4;
  const Index n = masses.size();
  Array<double, 2> storage(backend.exec, {3, n});
  double* v = storage.data();
  double* b = v + n;
  double* rest = b + n;
  Vectors::write_noise(backend, n, masses.data(), v);
  combine<double>(backend, a, v, {}, b);
  combine<double>(backend, DiagonalKernels<Backend>::as_blocks(backend, inverse, 1), b, {}, v);
  combine<double>(backend, a, v, {-1.0, 0.0, 1.0, b}, rest);
  return Vectors::norm(backend, n, rest, 1.0) <= tolerance * Vectors::norm(backend, n, b, 1.0);
}

template <class T>
Fit<double> fit_in_float64(const Executor& exec, View<const Node, 1> aggregates,
                           View<const T, 2> candidates, Index block_size, double tolerance) {
  constexpr std::string_view operation = "fit_candidates";
  check_fit(exec, aggregates, candidates.shape(), block_size, 1);
  require_on_device(exec, candidates, operation, "the candidates");
  return dispatch(exec, [&]<class Backend>(Backend backend) -> Fit<double> {
    using Kernels = FitKernels<Backend>;
    const auto size = static_cast<int>(block_size);
    const Array<double, 2> numbers =
        CandidateKernels<Backend>::checked(backend, candidates, operation, "the candidates");
    const Groups groups = Kernels::group(backend, Kernels::checked(backend, aggregates));
    Tentative tentative = Kernels::fit(backend, groups, numbers, size, tolerance);
    return {Kernels::to_matrix(backend, groups, tentative.q, size), std::move(tentative.r)};
  });
}

}  // namespace

Matrix strength(const Executor& exec, const Matrix& a, const StrengthOptions& options) {
  check_threshold(options.threshold, "strength");
  if (a.is_complex()) {
    return on_real_form(exec, a, options.block_size, "strength", [&](const Matrix& real, Phase) {
      return strength(exec, real, {1, options.threshold});
    });
  }
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    const Finest finest(backend, a, options.block_size, "strength");
    // Rounding may leave even a symmetric matrix's couplings unequal.
    Matrix graph = StrengthKernels<Backend>::graph(backend, *finest.a, finest.survey.scales.data(),
                                                   finest.scaling, false, options.threshold);
    return StrengthKernels<Backend>::without_weak(backend, std::move(graph));
  });
}

Aggregates aggregate(const Executor& exec, const Matrix& strength) {
  require(!strength.has_blocks(),
          "aggregate: the matrix has blocks; strength() gives one number for each");
  if (strength.is_complex()) {
    const Matrix squares =
        sparse::multiply_elementwise(exec, strength, sparse::conjugate(exec, strength));
    return aggregate(exec, sparse::real_part(exec, squares));
  }
  const SharedMatrix connections = in_nodes(exec, borrowed(strength), 1, "aggregate");
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return AggregationKernels<Backend>::aggregate(
        backend, StrengthKernels<Backend>::undirected(backend, *connections));
  });
}

Fit<double> fit_candidates(const Executor& exec, View<const Node, 1> aggregates,
                           View<const double, 2> candidates, Index block_size) {
  return fit_in_float64(exec, aggregates, candidates, block_size, rank_tolerance);
}

Fit<float> fit_candidates(const Executor& exec, View<const Node, 1> aggregates,
                          View<const float, 2> candidates, Index block_size) {
  const Fit<double> fit =
      fit_in_float64(exec, aggregates, candidates, block_size, float32_rank_tolerance);
  return {sparse::with_precision(exec, fit.q, sparse::Precision::float32),
          dispatch(exec, [&]<class Backend>(Backend backend) {
            return CandidateKernels<Backend>::rounded(backend, fit.r);
          })};
}

double spectral_radius(const Executor& exec, const Matrix& a, Index block_size) {
  if (a.is_complex()) {
    return on_real_form(exec, a, block_size, "spectral_radius",
                        [&](const Matrix& real, Phase) { return spectral_radius(exec, real); });
  }
  return dispatch(exec, [&](auto backend) {
    const Finest finest(backend, a, block_size, "spectral_radius");
    return finest.radius(finest.diagonal());
  });
}

Matrix smooth_prolongator(const Executor& exec, const Matrix& a, const Matrix& q,
                          View<const double, 2> r, const SmoothingOptions& options) {
  constexpr std::string_view operation = "smooth_prolongator";
  if (a.is_complex() || q.is_complex()) {
    return smooth_complex_prolongator(exec, a, q, parts_of(r), options);
  }
  require(std::isfinite(options.weight), "smooth_prolongator: the weight is ", options.weight,
          ", but must be finite");
  require(options.drop >= 0.0 && options.drop <= 1.0, "smooth_prolongator: drop is ", options.drop,
          ", but must be 0 to 1");
  check_tentative(exec, a, q, {r.extent(0), r.extent(1)});
  require_on_device(exec, r, operation, "the numbers of r");
  const SharedMatrix tentative_q = in_float64(exec, borrowed(q), operation);
  std::optional<Matrix> plain;  // Nodes are those of q, whatever blocks the matrix has.
  if (a.has_blocks() && q.block().rows == 1) plain = sparse::without_blocks(exec, a);

  return dispatch(exec, [&]<class Backend>(Backend backend) {
    const Finest finest(backend, plain ? *plain : a, q.block().rows, operation);
    Array<Node, 1> aggregates;
    const Tentative tentative{FitKernels<Backend>::from_matrix(backend, *tentative_q, aggregates),
                              CandidateKernels<Backend>::checked(backend, r, operation, "r")};
    VectorKernels<Backend>::check(backend, tentative.q.view(), operation, "q");
    Array<double, 2> candidates(exec, tentative.q.shape());
    sparse::multiply(exec, *tentative_q, r, candidates.view());
    const Smoothing input{*finest.a, aggregates.data(), candidates, tentative};
    const Diagonal diagonal = finest.diagonal();
    using Kernels = ProlongationKernels<Backend>;
    const SharedPattern pattern =
        Kernels::pattern(backend, input, finest.survey.scales.data(), options.drop);
    return Kernels::smooth(backend, input, pattern, diagonal.inverses.data(),
                           options.weight / finest.radius(diagonal));
  });
}

Matrix galerkin_product(const Executor& exec, const Matrix& a, const Matrix& p) {
  require(a.shape() == sparse::Shape{p.shape().rows, p.shape().rows}, "galerkin_product: p has ",
          p.shape().rows, " rows, but the matrix is ", sparse::shape_text(a.shape()));
  // With the nodes of p, the product keeps its blocks.
  const sparse::Shape block{p.block().rows, p.block().rows};
  std::optional<Matrix> in_blocks;
  if (a.block() != block) in_blocks = sparse::with_blocks(exec, a, block);
  Matrix restrictor = sparse::transpose(exec, p);
  if (p.is_complex()) restrictor = sparse::conjugate(exec, restrictor);
  return sparse::multiply(exec, restrictor, sparse::multiply(exec, in_blocks ? *in_blocks : a, p));
}

Array<double, 2> coarsest_inverse(const Executor& exec, const Matrix& a) {
  require(!a.is_complex(), "coarsest_inverse: the matrix is complex; use complex_coarsest_inverse");
  const Index rows = a.shape().rows;
  require(rows <= max_coarsest_rows, "coarsest_inverse: the matrix has ", rows,
          " rows, but the limit is ", max_coarsest_rows);
  const SharedMatrix square = in_nodes(exec, borrowed(a), 1, "coarsest_inverse");
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    using Kernels = DiagonalKernels<Backend>;
    const Array<double, 1> masses = Kernels::finest_masses(
        backend, SurveyKernels<Backend>::coarsest_diagonal(backend, *square));
    Array<double, 2> inverse =
        std::move(Kernels::dense_inverse(backend, *square, masses.data(), 0.0).numbers);
    require(rows == 0 || inverts(backend, *square, inverse, masses),
            "coarsest_inverse: pivots on the diagonal do not invert the matrix; it must be "
            "semidefinite or diagonally dominant");
    return inverse;
  });
}

Array<double, 2> rigid_body_modes(const Executor& exec, View<const double, 2> coordinates) {
  require_on_device(exec, coordinates, "rigid_body_modes", "the coordinates");
  require(coordinates.extent(1) >= 1 && coordinates.extent(1) <= 3,
          "rigid_body_modes: the coordinates have ", coordinates.extent(1),
          " columns, but need a row for each point with 1 to 3");
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return CandidateKernels<Backend>::rigid_body_modes(backend, coordinates);
  });
}

Array<double, 2> rigid_body_modes(const Executor& exec, View<const double, 2> coordinates,
                                  View<const Node, 2> nodes) {
  const Array<double, 2> modes = rigid_body_modes(exec, coordinates);
  const Array<Node, 2> checked = checked_nodes(exec, nodes, nodes.extent(0), "rigid_body_modes");
  const Array<Node, 1> rows = with_row_kernels(exec, [&](auto kernels, auto on) {
    return kernels.rows_of_points(on, checked.view(), coordinates.extent(0), coordinates.extent(1));
  });
  Array<double, 2> result(exec, {rows.size(), modes.extent(1)});
  gather_rows(exec, parts_of(modes.view()), rows.data(), {}, parts_of(result.view()));
  return result;
}

}  // namespace amorpha::amg
