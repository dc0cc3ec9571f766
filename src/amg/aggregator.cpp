// Smoothed aggregation, level by level.

#include "amg/coarsener.hpp"
#include "amg/galerkin.hpp"
#include "amg/kernels.hpp"

namespace amorpha::amg {
namespace {

template <class Backend>
class Aggregator final : public Coarsener {
  using Prolongation = ProlongationKernels<Backend>;

 public:
  Aggregator(Backend backend, double threshold, std::shared_ptr<Plan> choices)
      : backend_(backend),
        threshold_(threshold),
        keeps_plan_(choices != nullptr),
        fresh_(choices ? std::move(choices) : std::make_shared<Plan>()),
        plan_(*fresh_) {}

  Aggregator(Backend backend, const Plan& plan) : backend_(backend), plan_(plan) {}

  std::optional<Transfer> coarsen(LevelSystem& system) override {
    if (fresh_ ? !find_aggregates(system) : level_ == plan_.steps.size()) return std::nullopt;
    if (fresh_) {
      fit_sides(system);
      fresh_->steps.back().is_smoothed = !is_expander(system) && choose_patterns(system);
    }
    std::optional<Transfer> found = transfer(system);
    if (!found) {
      fresh_->steps.back().is_smoothed = false;
      found = transfer(system);
    }
    const AggregationStep& step = plan_.steps[level_++];
    found.value().masses =
        FitKernels<Backend>::coarse_masses(backend_, step.groups, step.sides.back().tentative.q,
                                           step.sides.front().tentative.q, system.masses.data());
    if (!keeps_plan_) release_plan();
    return found;
  }

 private:
  [[nodiscard]] const Array<double, 2>& candidates(std::size_t side) const {
    return level_ == 0 ? plan_.candidates[side] : plan_.steps[level_ - 1].sides[side].tentative.r;
  }

  [[nodiscard]] Smoothing smoothing(const LevelSystem& system, std::size_t side) const {
    const AggregationStep& step = plan_.steps[level_];
    return {system.matrix(side), step.groups.of_node.data(), candidates(side),
            step.sides[side].tentative};
  }

  /// False if no nodes are coupled.
  bool find_aggregates(const LevelSystem& system) {
    const Matrix graph = StrengthKernels<Backend>::graph(
        backend_, *system.a, system.scales, system.scaling, system.sides() == 1, threshold_);
    Aggregates aggregates = AggregationKernels<Backend>::aggregate(backend_, graph);
    if (aggregates.count == 0) return false;
    fresh_->steps.emplace_back().groups =
        FitKernels<Backend>::group(backend_, std::move(aggregates));
    return true;
  }

  void fit_sides(LevelSystem& system) {
    if (level_ == 0) fresh_->candidates = std::move(system.candidates);
    AggregationStep& step = fresh_->steps.back();
    for (std::size_t side = 0; side < system.sides(); ++side) {
      step.sides.emplace_back().tentative = FitKernels<Backend>::fit(
          backend_, step.groups, candidates(side), system.diagonal.size, rank_tolerance);
    }
  }

  /// Whether aggregates touch so many others that it is no use trying a smoothed prolongator.
  [[nodiscard]] bool is_expander(const LevelSystem& system) const {
    constexpr double many = 40.0;
    constexpr double large_share = 0.3;
    constexpr Index worth_predicting = 1024;
    const Groups& groups = plan_.steps.back().groups;
    if (groups.count() < worth_predicting) return false;
    const double neighbors = Prolongation::mean_neighbors(backend_, *system.a, groups);
    return neighbors > many && neighbors * static_cast<double>(groups.count()) >
                                   large_share * static_cast<double>(system.a->entries());
  }

  /// False if a node would take from far more aggregates than on any mesh. R A P would then cost
  /// more than all the rest, and the more so the larger the graph.
  bool choose_patterns(const LevelSystem& system) {
    constexpr Index longest_mean_row = 10;
    for (std::size_t side = 0; side < system.sides(); ++side) {
      SharedPattern pattern = Prolongation::pattern(backend_, smoothing(system, side),
                                                    system.scales, SmoothingOptions{}.drop);
      const Index entries = std::visit([](const auto& c) { return c.size(); }, pattern->columns);
      if (entries > longest_mean_row * pattern->shape.rows) return false;
      fresh_->steps.back().sides[side].pattern = std::move(pattern);
    }
    return true;
  }

  [[nodiscard]] Matrix prolongator(const LevelSystem& system, std::size_t side) const {
    const AggregationStep& step = plan_.steps[level_];
    if (!step.is_smoothed) {
      return FitKernels<Backend>::to_matrix(backend_, step.groups, step.sides[side].tentative.q,
                                            system.diagonal.size);
    }
    const double omega = SmoothingOptions{}.weight / system.radius.value();
    return Prolongation::smooth(backend_, smoothing(system, side), step.sides[side].pattern,
                                system.blocks(side).inverses.data(), omega);
  }

  /// Gives nothing if the coarse matrix would have far more entries than this one. On a mesh it has
  /// fewer, but on a graph without geometry a smoothed P makes each level denser than the last.
  std::optional<Transfer> transfer(const LevelSystem& system) {
    const AggregationStep& step = plan_.steps[level_];
    const auto transposed = [&](const Matrix& left) {
      // On a GPU, looking the entries up is faster than sorting them again.
      return fresh_ || !backend_.exec.is_cuda()
                 ? sparse::transpose(backend_.exec, left)
                 : Prolongation::transposed(backend_, left, step.restrictor);
    };
    Matrix p = prolongator(system, 0);
    Matrix r = system.sides() == 2 ? transposed(prolongator(system, 1)) : transposed(p);
    if (system.is_complex_symmetric) Prolongation::conjugate(backend_, r);
    if constexpr (std::is_same_v<Backend, Cpu>) {
      if (!step.is_smoothed && !p.has_blocks()) {
        Matrix coarse = aggregated_matrix(backend_, r, *system.a, step.groups.of_node.data(),
                                          step.sides.front().tentative.q.data());
        return Transfer{std::move(r), std::move(p), std::move(coarse), {}};
      }
    }
    sparse::TriplePatterns patterns = step.products;
    std::optional<Matrix> coarse =
        coarse_matrix(backend_, r, *system.a, p, most_coarse_entries(*system.a, 1.5), patterns);
    if (!coarse) return std::nullopt;
    if (fresh_ && keeps_plan_) {
      fresh_->steps.back().products = patterns;
      fresh_->steps.back().restrictor = r.pattern();
    }
    return Transfer{std::move(r), std::move(p), std::move(*coarse), {}};
  }

  /// Frees what only a refresh would read again.
  void release_plan() {
    AggregationStep& step = fresh_->steps.back();
    fresh_->candidates.clear();
    step.groups = {};
    for (Side& side : step.sides) side.tentative.q = {};
  }

  Backend backend_;
  double threshold_ = 0.0;
  bool keeps_plan_ = true;
  std::shared_ptr<Plan> fresh_;  ///< The plan, while it is being made.
  const Plan& plan_;
  std::size_t level_ = 0;
};

}  // namespace

std::unique_ptr<Coarsener> aggregating_coarsener(const Executor& exec, double threshold,
                                                 std::shared_ptr<Plan> choices) {
  return dispatch(exec, [&]<class Backend>(Backend backend) -> std::unique_ptr<Coarsener> {
    return std::make_unique<Aggregator<Backend>>(backend, threshold, std::move(choices));
  });
}

std::unique_ptr<Coarsener> planned_coarsener(const Executor& exec, const Plan& plan) {
  return dispatch(exec, [&]<class Backend>(Backend backend) -> std::unique_ptr<Coarsener> {
    return std::make_unique<Aggregator<Backend>>(backend, plan);
  });
}

}  // namespace amorpha::amg
