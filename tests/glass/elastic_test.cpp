#include <amorpha/glass/elasticity.hpp>
#include <amorpha/sparse/algebra.hpp>
#include <numeric>
#include <random>

#include "core/simd.hpp"
#include "glass/elastic/panels.hpp"
#include "glass/elastic/spline.hpp"
#include "support.hpp"

namespace amorpha::glass {
namespace {

using testing::download;
using testing::upload;

Dense random_dense(Index rows, Index columns, unsigned seed) {
  std::mt19937_64 random(seed);
  Dense a(rows, columns);
  std::generate_n(a.row(0), rows * columns, [&] { return std::normal_distribution<>()(random); });
  return a;
}

double largest_entry(const Dense& a) {
  return std::accumulate(a.row(0), a.row(a.rows()), 0.0, [](double most, double entry) {
    return std::abs(entry) <= most ? most : std::abs(entry);
  });
}

TEST(Eigensystem, RecoversAGradedAndDegenerateSpectrumInAnyUnit) {
  for (const Index n : {1, 2, 3, 17, 60}) {
    for (const double unit : {1e-200, 1.0, 1e200}) {
      const Dense q = orthonormal_rows(random_dense(n, n, 1));
      Dense values(n, n);
      for (Index k = 0; k < n; ++k) values(k, k) = k == 0 ? -1.0 : std::exp2((k - n) / 3 * 2);
      const Dense a = q.transposed() * values * q;
      const Eigensystem found = eigensystem(a * unit);
      for (Index k = 0; k < n; ++k) EXPECT_NEAR(found.values[k] / unit, values(k, k), 1e-14);
      EXPECT_LT(largest_entry(found.vectors * a - values * found.vectors), 1e-14);
      EXPECT_LT(largest_entry(found.vectors * found.vectors.transposed() - Dense::identity(n)),
                1e-14);
    }
  }
}

TEST(Eigensystem, OfAMatrixThatIsNotFiniteIsNaN) {
  Dense a = Dense::identity(3);
  a(2, 1) = std::numeric_limits<double>::infinity();
  EXPECT_THAT(eigensystem(a).values, ::testing::Each(::testing::IsNan()));
}

TEST(OrthonormalRows, DropDependentRowsButKeepShortOnes) {
  Dense a(5, 7);
  a.place(0, 0, random_dense(2, 7, 1));
  a.place(2, 0, random_dense(1, 2, 2) * a.part(0, 0, 2, 7));
  a.place(4, 0, random_dense(1, 7, 3) * 1e-30);
  const Dense q = orthonormal_rows(a);
  ASSERT_EQ(q.rows(), 3);
  EXPECT_LT(largest_entry(q * q.transposed() - Dense::identity(3)), 1e-15);
  for (Index k = 0; k < a.rows(); ++k) {
    const Dense row = a.part(k, 0, 1, 7);
    EXPECT_LE(largest_entry(row * q.transposed() * q - row), 1e-14 * largest_entry(row));
  }
}

TEST(Spline, ReproducesACubicOnUnevenKnots) {
  const std::vector<double> x{0.5, 0.6, 1.0, 1.1, 2.0, 3.5};
  std::vector<double> y(x.size());
  std::ranges::transform(x, y.begin(), [](double r) { return 2.0 * r * r * r - r + 1.0; });
  const auto pieces = spline(x, y, end_slopes(x, y));
  ASSERT_EQ(pieces.size(), 5U);
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    const std::array expected{y[k], 6.0 * x[k] * x[k] - 1.0, 6.0 * x[k], 2.0};
    EXPECT_THAT(pieces[k], ::testing::Pointwise(::testing::DoubleNear(1e-10), expected));
  }
}

/// A Kob–Andersen glass, quenched on the CPU from random positions.
struct Quenched {
  Potential potential =
      LennardJones{{{1, 1, 1.0, 1.0, 2.5}, {1, 2, 1.5, 0.8, 2.0}, {2, 2, 0.5, 0.88, 2.2}}};
  particles::Cell cell;
  std::vector<std::int32_t> types;
  Array<double, 2> positions;

  Quenched(int dimension, Index count) : types(count, 1) {
    const double side = std::pow(static_cast<double>(count) / 1.2, 1.0 / dimension);
    cell = dimension == 2 ? particles::Cell::box({side, side})
                          : particles::Cell::box({side, side, side});
    cell.vectors[1][0] = 0.2 * side;
    std::fill_n(types.begin(), count / 3, 2);
    const Dense start = random_dense(count, dimension, 2) * side;
    positions = relax(Executor::cpu(1),
                      {.positions = View<const double, 2>(start.row(0), {count, dimension}),
                       .cell = cell,
                       .types = {types.data(), {count}}},
                      potential)
                    .positions;
  }
};

/// The same on a device.
struct Placed {
  Array<double, 2> positions;
  Array<std::int32_t, 1> types;
  particles::Frame frame;

  Placed(const Executor& exec, const Quenched& glass)
      : positions(to_device(exec, glass.positions.view())),
        types(upload(exec, glass.types)),
        frame{.positions = positions.view(), .cell = glass.cell, .types = types.view()} {}
};

class Elastic : public testing::OnEachDevice {
 protected:
  void TearDown() override { limit_simd(Simd::avx512); }

  /// Column k of `a` becomes vector k.
  PanelStore panels_of(const Dense& a, int width) {
    PanelStore store(exec, a.columns() / width, a.rows(), width);
    for (Index panel = 0; panel < store.all().count; ++panel) {
      copy_bytes(exec, a.part(0, panel * width, a.rows(), width).row(0), Device{},
                 store.part(panel).data, exec.device(), a.rows() * width * sizeof(double));
    }
    return store;
  }
};
AMORPHA_ON_EACH_DEVICE(Elastic);

TEST_P(Elastic, PanelsOfEitherWidthMultiplyAsDenseMatricesDo) {
  for (const Index lines : {1, 131, 9001}) {
    for (const auto& [left, right] : {std::pair{4, 8}, {8, 4}, {8, 8}, {4, 4}}) {
      const Dense a = random_dense(lines, 2 * left, 1);
      const Dense b = random_dense(lines, 3 * right, 2);
      const Dense c = random_dense(2 * left, 3 * right, 3);
      const PanelStore x = panels_of(a, left);
      const PanelStore y = panels_of(b, right);
      combine(exec, y.all(), x.all(), c * -1.0, y.all());
      const Dense expected = a.transposed() * (b - a * c);
      EXPECT_LT(largest_entry(gram(exec, x.all(), y.all()) - expected),
                1e-13 * largest_entry(expected));
    }
  }
}

TEST_P(Elastic, ResponsesSolveTheAssembledHessian) {
  for (const int dimension : {2, 3}) {
    const Quenched glass(dimension, 90);
    const Placed placed(exec, glass);
    const sparse::Matrix h = hessian(exec, placed.frame, glass.potential);
    const Index lines = 90 * dimension;
    const auto image_of = [&](const double* field) {
      Array<double, 1> image(exec, {lines});
      sparse::multiply(exec, h, View<const double, 1>(field, {lines}, {8}, exec.device()),
                       image.view());
      return download(exec, image);
    };
    for (const Preconditioner kind : {Preconditioner::block_jacobi, Preconditioner::multigrid}) {
      const ElasticOptions options{.preconditioner = kind};
      const Moduli found = moduli(exec, placed.frame, glass.potential, options);
      const std::vector<double> u = download(exec, found.nonaffine_displacements);
      const std::vector<double> load = image_of(found.nonaffine_displacements.data());
      EXPECT_NEAR(std::inner_product(load.begin(), load.end(), u.begin(), 0.0) / found.volume,
                  -found.nonaffine[0][0], 1e-7);

      const DipoleResponse dipole =
          dipole_response(exec, placed.frame, glass.potential, {7}, options);
      const std::vector<double> force = image_of(dipole.displacements.data());
      EXPECT_NEAR(std::inner_product(force.begin(), force.end(), force.begin(), 0.0), 2.0, 1e-8);
      const auto own = force.begin() + 7 * dimension;
      EXPECT_NEAR(std::inner_product(own, own + dimension, own, 0.0), 1.0, 1e-8);

      const auto masses = upload(exec, std::vector<double>(90, 4.0));
      const Modes modes =
          soft_modes(exec, placed.frame, glass.potential, 2, masses.view(), options);
      const std::vector<double> v = download(exec, modes.vectors);
      const std::vector<double> image = image_of(modes.vectors.data());
      for (Index k = 0; k < lines; ++k)
        EXPECT_NEAR(image[k], 4.0 * modes.eigenvalues[0] * v[k], 1e-5);
    }
  }
}

TEST_P(Elastic, BitsAreThoseOfThePortableCode) {
  for (const int dimension : {2, 3}) {
    Quenched glass(dimension, 90);
    glass.positions(0, 0) += 0.05;
    const auto run = [&](const Executor& where) {
      Placed placed(where, glass);
      const Relaxed relaxed = relax(where, placed.frame, glass.potential);
      placed.frame.positions = relaxed.positions.view();
      return download(where, moduli(where, placed.frame, glass.potential).nonaffine_displacements);
    };
    const std::vector<double> found = run(exec);
    for (const Simd level : {Simd::avx2, Simd::portable}) {
      limit_simd(level);
      EXPECT_EQ(run(Executor::cpu(1)), found);
    }
    limit_simd(Simd::avx512);
  }
}

TEST_P(Elastic, ATableOfAPotentialGivesItsModuli) {
  const Quenched glass(2, 90);
  const Placed placed(exec, glass);
  Tabulated tables;
  for (const LennardJones::Pair& pair : std::get<LennardJones>(glass.potential).pairs) {
    const auto energy = [&](double r) {
      return 4.0 * pair.epsilon * (std::pow(pair.sigma / r, 12) - std::pow(pair.sigma / r, 6));
    };
    const auto force = [&](double r) {
      return 24.0 * pair.epsilon *
             (2.0 * std::pow(pair.sigma / r, 12) - std::pow(pair.sigma / r, 6)) / r;
    };
    Tabulated::Pair table{.first = pair.first, .second = pair.second, .cutoff = pair.cutoff};
    for (int k = 0; k < 4000; ++k) {
      const double r = 0.5 + 1.5e-7 * k * k + 1e-4 * k;
      table.r.push_back(r);
      table.energy.push_back(energy(r) - energy(pair.cutoff) +
                             (r - pair.cutoff) * force(pair.cutoff));
      table.force.push_back(force(r) - force(pair.cutoff));
    }
    tables.pairs.push_back(table);
  }
  const Moduli expected = moduli(exec, placed.frame, glass.potential);
  const Moduli found = moduli(exec, placed.frame, tables);
  EXPECT_NEAR(found.energy, expected.energy, 1e-7);
  EXPECT_NEAR(found.shear_modulus, expected.shear_modulus, 1e-5);

  for (Tabulated::Pair& table : tables.pairs) {
    for (auto* column : {&table.r, &table.energy, &table.force}) {
      column->erase(column->begin(), column->begin() + 2000);
    }
  }
  EXPECT_REFUSED(moduli(exec, placed.frame, tables), InvalidArgument,
                 "the table does not reach it");
}

TEST_P(Elastic, MemoryFollowsThePairs) {
  // Face-centred cubic, with 39 pairs a particle and no need to relax.
  constexpr Index side = 12;
  constexpr double half = 0.747;
  Array<double, 2> sites(exec.host(), {side * side * side, 3});
  for (Index k = 0; k < sites.extent(0); ++k) {
    const std::array<Index, 3> at{k % side, k / side % side, k / side / side};
    for (int a = 0; a < 3; ++a)
      sites(k, a) = half * static_cast<double>(at[(a + 1) % 3] + at[(a + 2) % 3]);
  }
  const Array<double, 2> positions = to_device(exec, sites.view());
  particles::Frame frame{.positions = positions.view(), .cell = {}};
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) frame.cell.vectors[a][b] = a == b ? 0.0 : half * side;
  }
  const Potential potential = LennardJones{{{.cutoff = 2.5}}};
  const std::size_t others = take_memory_use().current;
  const Index pairs = moduli(exec, frame, potential, {.rtol = 0.01}).n_pairs;
  EXPECT_EQ(pairs, 39 * sites.extent(0));
  EXPECT_LT((take_memory_use().peak - others) / pairs, 140U);
  EXPECT_EQ(hessian(exec, frame, potential).entries(), 2 * pairs + sites.extent(0));
  EXPECT_LT((take_memory_use().peak - others) / pairs, 180U);
}

}  // namespace
}  // namespace amorpha::glass
