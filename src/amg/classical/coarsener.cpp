// Classical coarsening, level by level. Each prolongator takes the constant to the level's
// candidate, so below the finest level the candidate is the constant.

#include "amg/coarsener.hpp"

#include "amg/classical/kernels.hpp"
#include "amg/galerkin.hpp"
#include "amg/kernels.hpp"

namespace amorpha::amg {
namespace {

/// A level with one number for each pair of nodes: itself, or the traces of its blocks.
template <class Backend>
class Scalars {
 public:
  Scalars(Backend backend, const LevelSystem& system) : system_(system) {
    if (!system.a->has_blocks()) return;
    for (std::size_t side = 0; side < system.sides(); ++side) {
      traces_.push_back(LiftingKernels<Backend>::traces(backend, system.matrix(side)));
    }
    diagonal_ = std::get<Array<double, 1>>(sparse::diagonal(backend.exec, traces_.front()));
    candidate_ = LiftingKernels<Backend>::free_nodes(backend, *system.a, system.scales);
  }

  [[nodiscard]] const Matrix& matrix(std::size_t side) const {
    return traces_.empty() ? system_.matrix(side) : traces_[side];
  }
  [[nodiscard]] const double* diagonal() const {
    return traces_.empty() ? system_.diagonal.blocks.data() : diagonal_.data();
  }
  [[nodiscard]] const double* candidate(std::size_t side) const {
    return traces_.empty() ? system_.candidates[side].data() : candidate_.data();
  }

 private:
  const LevelSystem& system_;
  std::vector<Matrix> traces_;
  Array<double, 1> diagonal_;
  Array<double, 1> candidate_;
};

template <class Backend>
class ClassicalCoarsener final : public Coarsener {
  using Interpolation = InterpolationKernels<Backend>;

 public:
  ClassicalCoarsener(Backend backend, double threshold, bool is_ideal)
      : backend_(backend), threshold_(threshold), is_ideal_(is_ideal) {}

  std::optional<Transfer> coarsen(LevelSystem& system) override {
    if (!aggregator_) {
      while (system.candidates.size() < system.sides()) {
        system.candidates.push_back(
            CandidateKernels<Backend>::constants(backend_, *system.a, system.scales));
      }
      if (std::optional<Transfer> found = transfer(system)) return found;
      aggregator_ = aggregating_coarsener(backend_.exec, threshold_, nullptr);
    }
    if (!system.radius) {
      system.radius = DiagonalKernels<Backend>::gershgorin_bound(backend_, *system.a, system.scales,
                                                                 system.scaling);
    }
    return aggregator_->coarsen(system);
  }

 private:
  [[nodiscard]] Couplings couplings(const LevelSystem& system, const Scalars<Backend>& scalars,
                                    std::size_t side) const {
    // With fewer strong couplings, more nodes are coarse, and Jacobi steps solve the rest sooner.
    constexpr double stricter = 1.45;
    return CouplingKernels<Backend>::couplings(
        backend_, scalars.matrix(side),
        is_ideal_ ? nullptr : &scalars.matrix(system.sides() - 1 - side), scalars.diagonal(),
        scalars.candidate(side), is_ideal_ ? stricter * threshold_ : threshold_);
  }

  [[nodiscard]] Matrix prolongator(const LevelSystem& system, const double* candidate,
                                   const Couplings& couplings, const Splitting& splitting) const {
    Array<Weights, 1> weights = Interpolation::extended(backend_, couplings, splitting);
    const int steps = system.sides() == 1 ? 1 : 2;  // Convection needs the more exact transfers.
    for (int step = 0; is_ideal_ && step < steps; ++step) {
      weights = Interpolation::relaxed(backend_, couplings, splitting, weights);
    }
    Matrix p = Interpolation::to_matrix(backend_, weights, splitting.count, candidate);
    if (!system.a->has_blocks()) return p;
    return LiftingKernels<Backend>::lifted(backend_, p, system.diagonal.size, system.scales);
  }

  /// Gives nothing if the level would hardly shrink, or the levels grow too dense, as on a graph
  /// without geometry. Aggregation then takes over.
  std::optional<Transfer> transfer(const LevelSystem& system) {
    const Matrix& a = *system.a;
    const Scalars scalars(backend_, system);
    std::optional<Couplings> right = couplings(system, scalars, 0);
    const Splitting splitting = SplittingKernels<Backend>::split(backend_, right->strong);
    if (splitting.count == 0 || splitting.count > nodes_of(a) * 4 / 5) return std::nullopt;
    Matrix p = prolongator(system, scalars.candidate(0), *right, splitting);
    right.reset();
    Matrix r = system.sides() == 1
                   ? sparse::transpose(backend_.exec, p)
                   : sparse::transpose(backend_.exec,
                                       prolongator(system, scalars.candidate(1),
                                                   couplings(system, scalars, 1), splitting));
    if (!allowance_) allowance_ = most_coarse_entries(a, 8.0);
    sparse::TriplePatterns patterns;
    std::optional<Matrix> coarse = coarse_matrix(
        backend_, r, a, p, std::min(*allowance_, most_coarse_entries(a, 4.0)), patterns);
    if (!coarse) return std::nullopt;
    constexpr float negligible = 0.002F;
    if (is_ideal_)
      coarse = CouplingKernels<Backend>::sparsified(backend_, std::move(*coarse), negligible);
    *allowance_ -= coarse->entries();
    Array<double, 1> masses = Interpolation::coarse_masses(backend_, r, p, system.masses.data());
    return Transfer{std::move(r), std::move(p), std::move(*coarse), std::move(masses),
                    Scaling::rows};
  }

  Backend backend_;
  double threshold_;
  bool is_ideal_;
  std::optional<Index> allowance_;  ///< The entries that the coarse levels may still have.
  std::unique_ptr<Coarsener> aggregator_;
};

}  // namespace

std::unique_ptr<Coarsener> classical_coarsener(const Executor& exec, double threshold,
                                               bool is_ideal) {
  return dispatch(exec, [&]<class Backend>(Backend backend) -> std::unique_ptr<Coarsener> {
    return std::make_unique<ClassicalCoarsener<Backend>>(backend, threshold, is_ideal);
  });
}

}  // namespace amorpha::amg
