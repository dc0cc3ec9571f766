// Builds the levels, finest first. All arithmetic is in float64, so that null vectors stay exact;
// only what the cycle reads is rounded.

#include "amg/guess.hpp"
#include "amg/kernels.hpp"
#include "amg/levels.hpp"
#include "amg/spectrum.hpp"

namespace amorpha::amg {
namespace {

using sparse::Precision;

/// A level's restrictor and prolongator, and the coarse matrix R A P.
struct Transfer {
  Matrix r, p;
  SharedMatrix coarse;
};

/// One level's matrix while it is being coarsened.
struct System {
  SharedMatrix a;
  Array<double, 1> masses;
  const double* scales = nullptr;
  Array<double, 1> own_scales = {};
  Diagonal diagonal = {};
  Scaling scaling = Scaling::both_sides;
  double radius = 1.0;
  /// The transposes of the matrix and the diagonal, if they differ.
  std::optional<Matrix> transpose = std::nullopt;
  Diagonal transposed_diagonal = {};

  [[nodiscard]] const Matrix& matrix(std::size_t side) const { return side == 0 ? *a : *transpose; }
  [[nodiscard]] const Diagonal& blocks(std::size_t side) const {
    return side == 0 ? diagonal : transposed_diagonal;
  }
};

template <class Backend>
class Builder {
  using Diagonals = DiagonalKernels<Backend>;
  using Prolongation = ProlongationKernels<Backend>;

 public:
  Builder(Backend backend, Multigrid& data, bool keeps_plan)
      : backend_(backend),
        exec_(backend.exec),
        data_(data),
        sign_(data.survey.sign),
        sides_(sign_ == 0.0 ? 2 : 1),
        fresh_(data.plan == nullptr ? std::make_shared<Plan>() : nullptr),
        plan_(fresh_ ? *fresh_ : *data.plan),
        keeps_plan_(keeps_plan) {}

  /// Gives the softest pivot of all levels; see eliminate().
  double run() {
    data_.levels.clear();
    data_.cycle.clear();
    data_.coarsest.reset();
    System system{data_.a, Diagonals::finest_masses(backend_, data_.survey.diagonal),
                  data_.survey.scales.data()};
    for (;; ++level_) {
      const Matrix& a = *system.a;
      const Index rows =
          VectorKernels<Backend>::count_positive(backend_, a.shape().rows, system.masses.data());
      data_.levels.push_back({rows, a.stored(), a.block().rows});
      system.diagonal = Diagonals::block_diagonal(backend_, a, system.masses.data(), sign_);
      softest_ = std::min(softest_, system.diagonal.softest);
      system.scaling = Diagonals::best_scaling(backend_, a, system.scales, sign_);
      if (level_ == 0) data_.scaling = system.scaling;
      const bool is_small = a.shape().rows <= data_.options.coarsest_rows;
      if (is_small || !find_aggregates(system)) {
        finish(system, is_small);
        break;
      }
      system = coarsen(std::move(system));
    }
    if (fresh_ && keeps_plan_) data_.plan = fresh_;
    return softest_;
  }

 private:
  [[nodiscard]] const Array<double, 2>& candidates(std::size_t side) const {
    return level_ == 0 ? plan_.candidates[side]
                       : plan_.coarsenings[level_ - 1].sides[side].tentative.r;
  }

  [[nodiscard]] Smoothing smoothing(const System& system, std::size_t side) const {
    const Coarsening& step = plan_.coarsenings[level_];
    return {system.matrix(side), step.groups.of_node.data(), candidates(side),
            step.sides[side].tentative};
  }

  /// Aggregates are irregular, so only the finest level can have one.
  [[nodiscard]] const Stencil& stencil() const { return level_ == 0 ? data_.stencil : no_stencil_; }

  [[nodiscard]] std::variant<Matrix, Stencil> divided(const Matrix& a, const Diagonal& by) const {
    if (!stencil().empty()) return stencil().scaled(exec_, by.inverses.data(), data_.precision);
    return Diagonals::scaled(backend_, by.inverses.data(), a, nullptr, data_.precision);
  }

  /// False if no nodes are coupled.
  bool find_aggregates(const System& system) {
    if (!fresh_) return level_ < plan_.coarsenings.size();
    Matrix graph = StrengthKernels<Backend>::graph(
        backend_, *system.a, system.scales, system.scaling, sign_ != 0.0, data_.options.threshold);
    Aggregates aggregates = AggregationKernels<Backend>::aggregate(backend_, graph);
    if (aggregates.count == 0) return false;
    fresh_->coarsenings.emplace_back().groups =
        FitKernels<Backend>::group(backend_, std::move(aggregates));
    return true;
  }

  Array<double, 2> finest_candidates(const System& system, std::size_t side) {
    if (data_.near_null != nullptr) {
      Array<double, 2> given = to_device(exec_, data_.near_null->view());
      CandidateKernels<Backend>::clear_dirichlet(backend_, data_.survey, given);
      return given;
    }
    const Matrix& a = system.matrix(side);
    return guessed_candidates(exec_, a, data_.survey, best_guess(exec_, a, data_.survey),
                              system.blocks(side), system.radius);
  }

  void fit_sides(const System& system) {
    Coarsening& step = fresh_->coarsenings.back();
    for (std::size_t side = 0; side < sides_; ++side) {
      if (level_ == 0) fresh_->candidates.push_back(finest_candidates(system, side));
      step.sides.emplace_back().tentative = FitKernels<Backend>::fit(
          backend_, step.groups, candidates(side), system.diagonal.size, rank_tolerance);
    }
  }

  void choose_patterns(const System& system, double drop) {
    for (std::size_t side = 0; side < sides_; ++side) {
      fresh_->coarsenings.back().sides[side].pattern =
          Prolongation::pattern(backend_, smoothing(system, side), system.scales, drop);
    }
  }

  [[nodiscard]] Matrix prolongator(const System& system, std::size_t side) const {
    const Coarsening& step = plan_.coarsenings[level_];
    const double omega = step.is_smoothed ? SmoothingOptions{}.weight / system.radius : 0.0;
    return Prolongation::smooth(backend_, smoothing(system, side), step.sides[side].pattern,
                                system.blocks(side).inverses.data(), omega);
  }

  /// Finishes the level above, now that this one's diagonal is known.
  void connect(const Diagonal& diagonal) {
    if (level_ == 0) {
      data_.inverse_diagonal = to_device(exec_, diagonal.inverses.view());
      return;
    }
    data_.cycle.back().restrictor =
        Diagonals::scaled(backend_, diagonal.inverses.data(), data_.cycle.back().restrictor,
                          finer_blocks_.data(), data_.precision);
  }

  System coarsen(System system) {
    const Matrix& a = *system.a;
    const Coarsening& step = plan_.coarsenings[level_];
    system.radius = estimate_radius(
        exec_, {a, system.scales, system.diagonal, system.scaling, sign_, stencil()});
    std::optional<Diagonal> l1;
    if (data_.smoother == Smoother::l1_jacobi) {
      l1 = Diagonals::l1_diagonal(backend_, a, system.scales, system.scaling);
    }
    Diagonal& divisor = l1 ? *l1 : system.diagonal;
    connect(divisor);
    if (sides_ == 2) {
      system.transpose = sparse::transpose(exec_, a);
      system.transposed_diagonal =
          Diagonals::block_diagonal(backend_, *system.transpose, system.masses.data(), sign_);
    }
    if (fresh_) {
      fit_sides(system);
      choose_patterns(system, SmoothingOptions{}.drop);
    }
    std::optional<Transfer> found = transfer(system);
    if (!found) {
      fresh_->coarsenings.back().is_smoothed = false;
      choose_patterns(system, 1.0);
      found = transfer(system);
    }
    auto& [r, p, product] = found.value();
    System coarse{std::move(product), FitKernels<Backend>::coarse_masses(
                                          backend_, step.groups, step.sides.back().tentative.q,
                                          step.sides.front().tentative.q, system.masses.data())};
    coarse.own_scales = Diagonals::coarse_scales(backend_, *coarse.a, coarse.masses.data(), sign_);
    coarse.scales = coarse.own_scales.data();
    if (!keeps_plan_) release_plan();
    if (data_.precision == Precision::float32)
      p = sparse::with_precision(exec_, p, data_.precision);

    data_.cycle.push_back({divided(a, divisor),
                           step_weights(data_.smoother, data_.options.sweeps, system.radius),
                           std::move(p), std::move(r)});
    finer_blocks_ = std::move(divisor.blocks);
    return coarse;
  }

  /// Gives nothing if the coarse matrix would have far more entries than this one. On a mesh it has
  /// fewer, but on a graph without geometry a smoothed P makes each level denser than the last.
  std::optional<Transfer> transfer(const System& system) {
    const Coarsening& step = plan_.coarsenings[level_];
    const auto transposed = [&](const Matrix& left) {
      // On a GPU, looking the entries up is faster than sorting them again.
      return fresh_ || !exec_.is_cuda() ? sparse::transpose(exec_, left)
                                        : Prolongation::transposed(backend_, left, step.restrictor);
    };
    Matrix p = prolongator(system, 0);
    Matrix r = sides_ == 2 ? transposed(prolongator(system, 1)) : transposed(p);
    constexpr Index always_allowed = 4096;
    const Index most = always_allowed + 3 * system.a->entries() / 2;
    sparse::TriplePatterns patterns = step.products;
    std::optional<Matrix> coarse =
        sparse::multiply_three(backend_, r, *system.a, p, most, patterns);
    if (!coarse) return std::nullopt;
    if (fresh_ && keeps_plan_) {
      fresh_->coarsenings.back().products = patterns;
      fresh_->coarsenings.back().restrictor = r.pattern();
    }
    return Transfer{std::move(r), std::move(p), std::make_shared<Matrix>(std::move(*coarse))};
  }

  /// Frees what only a refresh would read again.
  void release_plan() {
    Coarsening& step = fresh_->coarsenings.back();
    fresh_->candidates.clear();
    step.groups = {};
    for (Side& side : step.sides) side.tentative.q = {};
  }

  void finish(const System& system, bool is_small) {
    connect(system.diagonal);
    if (!is_small || nodes_of(*system.a) == 0) return;
    const DenseInverse inverse =
        Diagonals::dense_inverse(backend_, *system.a, system.masses.data(), sign_);
    softest_ = std::min(softest_, inverse.softest);
    const Matrix full = Diagonals::as_blocks(backend_, inverse.numbers, system.diagonal.size);
    data_.coarsest =
        Diagonals::scaled(backend_, nullptr, full, system.diagonal.blocks.data(), data_.precision);
  }

  Backend backend_;
  const Executor& exec_;
  Multigrid& data_;
  double sign_;
  std::size_t sides_;
  std::shared_ptr<Plan> fresh_;  ///< The plan, while it is being made.
  const Plan& plan_;
  bool keeps_plan_;
  std::size_t level_ = 0;
  Array<double, 1> finer_blocks_;
  Stencil no_stencil_;
  double softest_ = 1.0;
};

}  // namespace

void set_up(const Executor& exec, Multigrid& data, bool keeps_plan) {
  const HierarchyOptions& options = data.options;
  data.stencil = Stencil(exec, *data.a);
  const Smoother nonsymmetric = data.a->has_blocks() ? Smoother::block_jacobi : Smoother::l1_jacobi;
  data.smoother =
      options.smoother.value_or(data.survey.sign != 0.0 ? Smoother::chebyshev : nonsymmetric);
  const auto build_in = [&](Precision precision) {
    data.precision = precision;
    return dispatch(exec, [&](auto backend) { return Builder(backend, data, keeps_plan).run(); });
  };
  // Float32 must span the diagonal with room to spare, and resolve the softest coarse function
  // beside its own rounding. A W cycle also takes residuals of such functions, which is harder.
  constexpr double widest_span = 1e20;
  const double least_pivot = options.cycle == Cycle::w ? 1e-8 : 1e-9;
  const bool fits = data.survey.sizes.high / widest_span <= data.survey.sizes.low;
  const double softest =
      build_in(options.precision.value_or(fits ? Precision::float32 : Precision::float64));
  if (!options.precision && fits && softest < least_pivot) build_in(Precision::float64);
}

}  // namespace amorpha::amg
