#include <amorpha/glass/elasticity.hpp>
#include <amorpha/sparse/algebra.hpp>
#include <numeric>
#include <random>

#include "core/simd.hpp"
#include "support.hpp"

namespace amorpha::glass {
namespace {

/// Two made-up elements, whose densities depend on both.
EmbeddedAtom made_up_alloy() {
  constexpr int points = 600;
  EmbeddedAtom alloy{.elements = {{"Aa", 60.0}, {"Bb", 25.0}},
                     .element_of_type = {0, 1},
                     .density_step = 0.1,
                     .distance_step = 5.0 / (points - 1),
                     .cutoff = 5.0};
  const auto tabulate = [&](double step, auto function) {
    EmbeddedAtom::Table table;
    for (int k = 0; k < points; ++k) table.push_back(function(k * step));
    return table;
  };
  const auto taper = [](double r) { return std::pow(1.0 - std::pow(r / 5.0, 4), 4); };
  for (int a = 0; a < 2; ++a) {
    EmbeddedAtom::Element& element = alloy.elements[a];
    element.embedding =
        tabulate(0.1, [&](double density) { return -(1.0 + 0.3 * a) * std::sqrt(density + 0.5); });
    for (int b = 0; b < 2; ++b) {
      element.densities.push_back(tabulate(alloy.distance_step, [&](double r) {
        return (1.0 + 0.4 * a - 0.2 * b) * std::exp(-1.6 * (r - 2.6)) * taper(r);
      }));
      if (b > a) continue;
      element.pair_energies.push_back(tabulate(alloy.distance_step, [&](double r) {
        const double decay = std::exp(-1.5 * (r - 2.6 - 0.25 * (a + b)));
        return 0.25 * r * decay * (decay - 2.0) * taper(r);
      }));
    }
  }
  return alloy;
}

/// A scrambled lattice of the alloy, relaxed on a device.
struct Metal {
  Potential potential = made_up_alloy();
  Array<std::int32_t, 1> types;
  Relaxed minimum;
  particles::Frame frame;

  Metal(const Executor& exec, int dimension, int side) {
    const double length = 2.5 * side;
    const Index count = Index{side} * side * (dimension == 2 ? 1 : side);
    std::mt19937_64 random(1);
    Array<double, 2> sites(exec.host(), {count, dimension});
    std::vector<std::int32_t> kinds;
    for (Index k = 0; k < count; ++k) {
      kinds.push_back(1 + static_cast<std::int32_t>(random() % 2));
      for (Index a = 0, rest = k; a < dimension; ++a, rest /= side) {
        sites(k, a) =
            2.5 * static_cast<double>(rest % side) + std::uniform_real_distribution<>()(random);
      }
    }
    types = testing::upload(exec, kinds);
    const Array<double, 2> start = to_device(exec, sites.view());
    frame = {.positions = start.view(),
             .cell = dimension == 2 ? particles::Cell::box({length, length})
                                    : particles::Cell::box({length, length, length}),
             .types = types.view()};
    minimum = relax(exec, frame, potential, {.force_tolerance = 1e-8});
    frame.positions = minimum.positions.view();
  }
};

class Embedded : public testing::OnEachDevice {
 protected:
  void TearDown() override { limit_simd(Simd::avx512); }

  double mean_of(const Array<double, 1>& values) {
    const std::vector<double> all = testing::download(exec, values);
    return std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(all.size());
  }
};
AMORPHA_ON_EACH_DEVICE(Embedded);

TEST_P(Embedded, ResponsesAgreeWithEachOtherAndTheAssembledHessian) {
  for (const int dimension : {2, 3}) {
    const Metal metal(exec, dimension, dimension == 2 ? 5 : 3);
    const Index lines = metal.minimum.positions.size();
    HarmonicSolid solid(exec, metal.frame, metal.potential);
    const Moduli whole = solid.moduli();
    const LocalModuli own = solid.local_moduli(0.0);
    EXPECT_NEAR(mean_of(own.shear_modulus), whole.shear_modulus, 1e-7);
    EXPECT_NEAR(mean_of(own.nonaffine_shear_modulus_xy), whole.nonaffine.back().back(), 1e-7);
    EXPECT_NEAR(mean_of(solid.local_moduli().bulk_modulus) / whole.bulk_modulus, 1.0, 0.05);
    EXPECT_NEAR(mean_of(energy(exec, metal.frame, metal.potential).pressures), whole.pressure,
                1e-12);

    const Array<double, 3>& u = whole.nonaffine_displacements;
    const std::vector<double> products =
        testing::download(exec, hessian_product(exec, metal.frame, metal.potential, u.view()));
    Array<double, 1> assembled(exec, {lines});
    sparse::multiply(exec, hessian(exec, metal.frame, metal.potential),
                     View<const double, 1>(u.data(), {lines}, {sizeof(double)}, exec.device()),
                     assembled.view());
    EXPECT_THAT(
        std::vector(products.begin(), products.begin() + lines),
        ::testing::Pointwise(::testing::DoubleNear(1e-10), testing::download(exec, assembled)));

    const double lowest = std::sqrt(solid.soft_modes(1).eigenvalues[0]);
    const DensityOfStates below = solid.density_of_states(
        {.moments = 200, .vectors = lines, .bins = 1, .max_frequency = 0.5 * lowest});
    EXPECT_LT(below.dos[0] * 0.5 * lowest * static_cast<double>(below.n_modes), 0.01);
  }
}

TEST_P(Embedded, BitsAreThoseOfThePortableCode) {
  const auto run = [](const Executor& where) {
    const Metal metal(where, 3, 3);
    HarmonicSolid solid(where, metal.frame, metal.potential);
    return std::pair(testing::download(where, solid.local_moduli().shear_modulus),
                     solid.density_of_states({.moments = 20, .vectors = 8}).dos);
  };
  const auto found = run(exec);
  limit_simd(Simd::portable);
  EXPECT_EQ(run(Executor::cpu(1)), found);
}

TEST(EmbeddedAtom, IsRefusedUnlessItsTablesFit) {
  const auto refuses = [](auto spoil, const char* words) {
    EmbeddedAtom alloy = made_up_alloy();
    spoil(alloy);
    EXPECT_REFUSED(validate(alloy), InvalidArgument, words);
  };
  refuses([](EmbeddedAtom& a) { a.element_of_type = {2}; }, "names an element");
  refuses([](EmbeddedAtom& a) { a.elements[0].densities.clear(); }, "Aa has 0 densities");
  refuses([](EmbeddedAtom& a) { a.elements[1].pair_energies.pop_back(); }, "1 pair energies");
  refuses([](EmbeddedAtom& a) { a.elements[1].embedding.pop_back(); }, "has 599 values");
  refuses([](EmbeddedAtom& a) { a.elements[1].densities[1][7] = NAN; }, "not finite");
}

}  // namespace
}  // namespace amorpha::glass
