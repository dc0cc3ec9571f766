// Builds the levels, finest first. All arithmetic is in float64, so that null vectors stay exact;
// only what the cycle reads is rounded.

#include "amg/coarsener.hpp"
#include "amg/guess.hpp"
#include "amg/kernels.hpp"
#include "amg/spectrum.hpp"

namespace amorpha::amg {
namespace {

using sparse::Precision;

/// Then R is Pᵀ without conjugation, if the coarse unknowns also come in pairs.
bool is_complex_symmetric(const Multigrid& data) {
  return data.survey.is_complex_symmetric &&
         (!data.near_null || data.near_null->extent(1) % 2 == 0);
}

template <class Backend>
class Builder {
  using Diagonals = DiagonalKernels<Backend>;

 public:
  Builder(Backend backend, Multigrid& data, bool keeps_plan)
      : backend_(backend), exec_(backend.exec), data_(data), keeps_plan_(keeps_plan) {}

  /// Gives the softest pivot of all levels; see eliminate().
  double run() {
    data_.levels.clear();
    data_.divisors.clear();
    data_.cycle.clear();
    data_.coarsest.reset();
    needs_candidates_ = data_.plan == nullptr;
    const std::unique_ptr<Coarsener> coarsener = new_coarsener();
    LevelSystem system{data_.a, Diagonals::finest_masses(backend_, data_.survey.diagonal),
                       data_.survey.free_scales()};
    for (;;) {
      measure(system);
      const bool is_small = system.a->shape().rows <= data_.options.coarsest_rows;
      std::optional<Transfer> transfer;
      if (!is_small) {
        prepare(system);
        transfer = coarsener->coarsen(system);
      }
      if (!transfer) {
        finish(system, is_small);
        return softest_;
      }
      system = descend(std::move(system), std::move(*transfer));
    }
  }

 private:
  [[nodiscard]] bool is_finest() const { return data_.levels.size() == 1; }

  [[nodiscard]] std::unique_ptr<Coarsener> new_coarsener() {
    if (data_.plan) return planned_coarsener(exec_, *data_.plan);
    if (data_.recipe.coarsening != Coarsening::aggregation) {
      return classical_coarsener(exec_, data_.options.threshold,
                                 data_.recipe.coarsening == Coarsening::ideal);
    }
    if (keeps_plan_) data_.plan = std::make_shared<Plan>();
    return aggregating_coarsener(exec_, data_.options.threshold, data_.plan);
  }

  /// Coarse levels are irregular, so only the finest can have one.
  [[nodiscard]] const Stencil& stencil() const { return is_finest() ? data_.stencil : no_stencil_; }

  void measure(LevelSystem& system) {
    const Matrix& a = *system.a;
    const Index rows =
        VectorKernels<Backend>::count_positive(backend_, a.shape().rows, system.masses.data());
    data_.levels.push_back({rows, a.stored(), a.block().rows});
    system.sign = data_.survey.sign;
    system.is_complex_symmetric = is_complex_symmetric(data_);
    system.diagonal = Diagonals::block_diagonal(backend_, a, system.masses.data(), system.sign);
    softest_ = std::min(softest_, system.diagonal.softest);
    system.scaling = Scaling::both_sides;
    if (system.sides() == 2) {
      system.scaling = known_scaling_
                           ? *known_scaling_
                           : Diagonals::best_scaling(backend_, a, system.scales, system.sign);
    }
    if (is_finest()) data_.scaling = system.scaling;
  }

  /// Finds what a coarsener needs.
  void prepare(LevelSystem& system) {
    if (data_.smoother != Smoother::l1_jacobi || system.sides() == 1 || system.a->has_blocks() ||
        data_.recipe.coarsening == Coarsening::aggregation) {
      system.radius = estimate_radius(exec_, {*system.a, system.scales, system.diagonal,
                                              system.scaling, system.sign, stencil()});
    }
    if (system.sides() == 2) {
      system.transpose = sparse::transpose(exec_, *system.a);
      if (system.a->has_blocks()) {
        system.transposed_diagonal = Diagonals::transposed(backend_, system.diagonal);
      }
    }
    if (!is_finest() || !needs_candidates_) return;
    bool has_guessed = false;
    for (std::size_t side = 0; side < system.sides(); ++side) {
      if (data_.near_null != nullptr) {
        system.candidates.push_back(to_device(exec_, data_.near_null->view()));
        CandidateKernels<Backend>::clear_held(backend_, system.scales, system.candidates.back());
        continue;
      }
      Guessed guessed;
      if (data_.recipe.guesses) guessed = best_guess(exec_, system.matrix(side), data_.survey);
      // Classical interpolation takes the rows' sums into account by itself.
      guessed.is_rough &= data_.recipe.coarsening == Coarsening::aggregation ||
                          (has_unit_diagonal(data_.survey) && system.sides() == 1);
      has_guessed |= guessed.is_rough || guessed.guess != Guess::constant;
      system.candidates.push_back(guessed_candidates(exec_, system.matrix(side), data_.survey,
                                                     guessed, system.blocks(side),
                                                     system.radius.value_or(1.0)));
    }
    data_.recipe.guesses = has_guessed;
  }

  /// Finishes the level above, now that this one's divisor is known.
  void connect(Diagonal divisor) {
    if (!is_finest()) {
      Diagonal& finer = data_.divisors.back();
      data_.cycle.back().restrictor =
          Diagonals::scaled(backend_, divisor.inverses.data(), data_.cycle.back().restrictor,
                            finer.blocks.data(), data_.precision);
      if (!keeps_plan_) finer.blocks = {};
    }
    data_.divisors.push_back(std::move(divisor));
  }

  /// Adds a level to the cycle, and gives the next.
  LevelSystem descend(LevelSystem system, Transfer transfer) {
    const Matrix& a = *system.a;
    const bool is_l1 = data_.smoother == Smoother::l1_jacobi;
    system.transpose.reset();
    std::vector<double> weights =
        step_weights(data_.smoother, data_.options.sweeps, system.radius.value_or(1.0));
    connect(is_l1 ? Diagonals::l1_diagonal(backend_, a, system.scales, system.scaling)
                  : std::move(system.diagonal));
    if (data_.precision == Precision::float32) {
      transfer.p = sparse::with_precision(exec_, transfer.p, data_.precision);
    }
    data_.cycle.push_back({divided(exec_, a, stencil(), data_.divisors.back(), data_.precision),
                           std::move(weights), std::move(transfer.p), std::move(transfer.r)});

    known_scaling_ = transfer.scaling;
    LevelSystem coarse{std::make_shared<Matrix>(std::move(transfer.coarse)),
                       std::move(transfer.masses)};
    coarse.own_scales =
        Diagonals::coarse_scales(backend_, *coarse.a, coarse.masses.data(), system.sign);
    coarse.scales = coarse.own_scales.data();
    return coarse;
  }

  void finish(LevelSystem& system, bool is_small) {
    connect(std::move(system.diagonal));
    if (!is_small || nodes_of(*system.a) == 0) return;
    const Diagonal& divisor = data_.divisors.back();
    const DenseInverse inverse =
        Diagonals::dense_inverse(backend_, *system.a, system.masses.data(), system.sign);
    softest_ = std::min(softest_, inverse.softest);
    const Matrix full = Diagonals::as_blocks(backend_, inverse.numbers, divisor.size);
    data_.coarsest =
        Diagonals::scaled(backend_, nullptr, full, divisor.blocks.data(), data_.precision);
  }

  Backend backend_;
  const Executor& exec_;
  Multigrid& data_;
  bool keeps_plan_;
  bool needs_candidates_ = true;
  std::optional<Scaling> known_scaling_;
  Stencil no_stencil_;
  double softest_ = 1.0;
};

}  // namespace

std::variant<Matrix, Stencil> divided(const Executor& exec, const Matrix& a, const Stencil& stencil,
                                      const Diagonal& by, Precision precision) {
  if (!stencil.empty()) return stencil.scaled(exec, by.inverses.data(), precision);
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return DiagonalKernels<Backend>::scaled(backend, by.inverses.data(), a, nullptr, precision);
  });
}

void set_up(const Executor& exec, Multigrid& data, bool keeps_plan) {
  if (data.recipe.is_mirrored) return set_up_mirrored(exec, data);
  const HierarchyOptions& options = data.options;
  const Smoother nonsymmetric = data.a->has_blocks() ? Smoother::block_jacobi : Smoother::l1_jacobi;
  data.smoother = options.smoother.value_or(
      data.survey.sign != 0.0 || is_complex_symmetric(data) ? Smoother::chebyshev : nonsymmetric);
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
  data.softest = softest;
  if (!options.precision && fits && softest < least_pivot) build_in(Precision::float64);
}

}  // namespace amorpha::amg
