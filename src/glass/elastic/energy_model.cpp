#include <amorpha/sparse/algebra.hpp>

#include "core/cpu_backend.hpp"
#include "glass/elastic/assembly.hpp"
#include "glass/elastic/embedded_model_impl.hpp"

namespace amorpha::glass {

extern template struct PairKernels<Cuda, 2>;
extern template struct PairKernels<Cuda, 3>;
extern template struct EmbeddedKernels<Cuda, 2>;
extern template struct EmbeddedKernels<Cuda, 3>;

namespace {

class PairModel : public EnergyModel {
 public:
  explicit PairModel(const Executor& exec) : exec_(exec) {}

  void find_forces(Bonds& bonds, double* forces) const override {
    with_kernels<PairKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
      kernels.find_forces(backend, bonds, forces);
    });
  }

  [[nodiscard]] Array<double, 2> survey(Bonds& bonds, double* forces) const override {
    return with_kernels<PairKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
      return kernels.survey(backend, bonds, forces);
    });
  }

  [[nodiscard]] sparse::Matrix assembled_hessian(const Bonds& bonds) const override {
    return pair_matrix(exec_, bonds);
  }

  [[nodiscard]] Springs hessian(const Bonds& bonds, const std::int32_t* held) const override {
    return with_kernels<PairKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
      return kernels.springs(backend, bonds, held);
    });
  }

  [[nodiscard]] Array<double, 2> affine_load(const Bonds& bonds, const std::int32_t* held,
                                             const Panels& loads) const override {
    return with_kernels<PairKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
      return kernels.affine_load(backend, bonds, held, loads);
    });
  }

  [[nodiscard]] Array<double, 2> local_moduli(const Bonds& bonds, const std::int32_t* held,
                                              const Panels& displacements) const override {
    return with_kernels<PairKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
      return kernels.local_moduli(backend, bonds, held, displacements);
    });
  }

 protected:
  const Executor& exec_;
};

/// The pair potential φ + F′ᵢ f + F′ⱼ f, plus the terms that come from Σᵢ F″ᵢ δρᵢ²/2.
class EmbeddedModel final : public PairModel {
 public:
  using PairModel::PairModel;

  void find_forces(Bonds& bonds, double* forces) const override {
    with_kernels<EmbeddedKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
      kernels.find_forces(backend, bonds, forces);
    });
  }

  [[nodiscard]] Array<double, 2> survey(Bonds& bonds, double* forces) const override {
    find_forces(bonds, forces);  // For the embeddings.
    bonds.given = {};
    Array<double, 2> terms = PairModel::survey(bonds, forces);
    with_kernels<EmbeddedKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
      kernels.add_energies(backend, bonds, terms);
    });
    return terms;
  }

  [[nodiscard]] sparse::Matrix assembled_hessian(const Bonds& bonds) const override {
    const auto gradients = [&](bool times_curvature) {
      return with_kernels<EmbeddedKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
        return sparse::with_blocks(exec_, kernels.gradients(backend, bonds, times_curvature),
                                   {1, bonds.dimension});
      });
    };
    return sparse::add(
        exec_, PairModel::assembled_hessian(bonds),
        sparse::multiply(exec_, sparse::transpose(exec_, gradients(false)), gradients(true)));
  }

  [[nodiscard]] Springs hessian(const Bonds& bonds, const std::int32_t* held) const override {
    Springs springs = PairModel::hessian(bonds, held);
    with_kernels<EmbeddedKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
      kernels.couple(backend, bonds, held, springs);
    });
    return springs;
  }

  [[nodiscard]] Array<double, 2> affine_load(const Bonds& bonds, const std::int32_t* held,
                                             const Panels& loads) const override {
    Array<double, 2> terms = PairModel::affine_load(bonds, held, loads);
    with_kernels<EmbeddedKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
      kernels.add_affine_load(backend, bonds, held, loads, terms);
    });
    return terms;
  }

  [[nodiscard]] Array<double, 2> local_moduli(const Bonds& bonds, const std::int32_t* held,
                                              const Panels& displacements) const override {
    Array<double, 2> terms = PairModel::local_moduli(bonds, held, displacements);
    with_kernels<EmbeddedKernels>(exec_, bonds.dimension, [&](auto kernels, auto backend) {
      kernels.add_local_moduli(backend, bonds, held, displacements, terms);
    });
    return terms;
  }
};

}  // namespace

std::unique_ptr<EnergyModel> make_model(const Executor& exec, const Potential& potential) {
  if (std::holds_alternative<EmbeddedAtom>(potential)) return std::make_unique<EmbeddedModel>(exec);
  return std::make_unique<PairModel>(exec);
}

}  // namespace amorpha::glass
