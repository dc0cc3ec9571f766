// What local_strain learns from the particles: flips, images, row order, affine motion and sheets.

#include <algorithm>
#include <amorpha/particles/measures.hpp>

#include "particles/brute_force.hpp"
#include "support.hpp"

namespace amorpha::testing {
namespace {

using namespace particles;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::Pointwise;

class StrainChecks : public OnEachDevice {
 protected:
  static constexpr double side = 9.0;

  /// The same, whichever frame the neighbours come from.
  template <class Check>
  void for_each_binning(Check check) {
    for (const NeighborsFrom from : {NeighborsFrom::reference, NeighborsFrom::current}) {
      check(StrainOptions{.cutoff = 1.8, .neighbors_from = from, .displacements = true});
    }
  }

  static Cell tilted(double tilt) {
    Cell cell = Cell::box({side, side, side});
    cell.vectors[1][0] = tilt * side;
    return cell;
  }

  std::mt19937_64 random{1};
  Configuration solid = scattered(tilted(0), 900, random);
};
AMORPHA_ON_EACH_DEVICE(StrainChecks);

TEST_P(StrainChecks, UndoesTheFlipThatTheParticlesShow) {
  Configuration later = deformed(solid, tilted(0.7), 0.0, random);
  later.cell = tilted(-0.3);
  for_each_binning([&](StrainOptions options) {
    const auto run = [&] {
      return local_strain(exec, Uploaded(exec, solid).frame, Uploaded(exec, later).frame, options);
    };
    const LocalStrain strain = run();
    EXPECT_NEAR(strain.affine_gradient[0][1], 0.7, 1e-14);
    EXPECT_NEAR(strain.corrected_cell.value_or(Cell{}).vectors[1][0], 0.7 * side, 1e-14);
    EXPECT_THAT(download(exec, strain.nonaffine_displacement), Each(DoubleNear(0, 1e-12)));
    options.check_cells = false;
    EXPECT_NEAR(run().affine_gradient[0][1], -0.3, 1e-14);
  });
}

TEST_P(StrainChecks, FollowsImageFlagsUnlessTheyWereReset) {
  const auto images_of = [&](const Array<std::int32_t, 1>& counts) {
    return View<const std::int32_t, 2>(counts.data(), {900, 3}, {12, 4}, exec.device());
  };
  std::vector<std::int32_t> counts(2700);
  for (std::int32_t& count : counts) count = static_cast<std::int32_t>(random() % 3) - 1;
  const auto before = upload(exec, counts);
  counts[15] += 2;
  const auto after = upload(exec, counts);
  for_each_binning([&](const StrainOptions& options) {
    Uploaded reference(exec, solid);
    Uploaded current(exec, deformed(solid, tilted(0.1), 0.0, random));
    reference.frame.images = images_of(before);
    current.frame.images = images_of(after);
    std::vector<double> expected(2700);
    expected[15] = 2 * side;
    LocalStrain strain = local_strain(exec, reference.frame, current.frame, options);
    EXPECT_THAT(download(exec, strain.nonaffine_displacement),
                Pointwise(DoubleNear(1e-12), expected));
    EXPECT_GT(download(exec, strain.d2min)[5], 0.5);
    EXPECT_FALSE(strain.images_disagree);

    current.frame.images = {};
    current.frame.is_unwrapped = true;
    strain = local_strain(exec, reference.frame, current.frame, options);
    EXPECT_TRUE(strain.images_disagree);
    EXPECT_THAT(download(exec, strain.d2min), Each(DoubleNear(0, 1e-20)));
  });
}

TEST_P(StrainChecks, FindsTheFlipOfMixedParticlesFromTheirRecord) {
  Configuration later = deformed(solid, tilted(6.2), 3.0, random);
  later.cell = tilted(0.2);
  for_each_binning([&](const StrainOptions& options) {
    Uploaded reference(exec, solid);
    Uploaded current(exec, later);
    reference.frame.is_unwrapped = current.frame.is_unwrapped = true;
    EXPECT_NEAR(local_strain(exec, reference.frame, current.frame, options).affine_gradient[0][1],
                6.2, 1e-13);
  });
}

TEST_P(StrainChecks, RefusesReorderedRowsUnlessToldToMatchThem) {
  Configuration later = deformed(solid, tilted(0.05), 0.02, random);
  std::ranges::shuffle(later.positions, random);
  for_each_binning([&](StrainOptions options) {
    const auto run = [&] {
      return local_strain(exec, Uploaded(exec, solid).frame, Uploaded(exec, later).frame, options);
    };
    EXPECT_REFUSED(run(), InvalidArgument, "rows jump far");
    options.match = Match::row;
    EXPECT_GT(run().near_half_cell, 800);
  });
  later = deformed(solid, tilted(0.05), 0.02, random);
  solid.types.assign(900, 1);
  later.types = solid.types;
  later.types[7] = 2;
  EXPECT_REFUSED(
      local_strain(exec, Uploaded(exec, solid).frame, Uploaded(exec, later).frame, {.cutoff = 1.8}),
      InvalidArgument, "the type of a row changes");
}

TEST_P(StrainChecks, RefusesAnAssumedCellThatTheParticlesLeave) {
  Uploaded current(exec, deformed(solid, tilted(0.1), 0.02, random));
  current.frame.cell = solid.cell;
  current.frame.cell_is_assumed = true;
  for_each_binning([&](const StrainOptions& options) {
    EXPECT_REFUSED(local_strain(exec, Uploaded(exec, solid).frame, current.frame, options),
                   InvalidArgument, "the particles have Fxy");
  });
}

TEST_P(StrainChecks, FitsTheAffineMotionAlongAnOpenAxis) {
  solid.cell.periodic[1] = false;
  Configuration later = solid;
  later.cell.vectors[1][1] *= 3;
  for (CellVector& x : later.positions) x = {x[0] + 0.8 * x[1] + 4.5, 1.02 * x[1] - 7, x[2]};
  for_each_binning([&](const StrainOptions& options) {
    const LocalStrain strain =
        local_strain(exec, Uploaded(exec, solid).frame, Uploaded(exec, later).frame, options);
    EXPECT_NEAR(strain.affine_gradient[0][1], 0.8, 1e-13);
    EXPECT_NEAR(strain.affine_gradient[1][1], 1.02, 1e-13);
    EXPECT_THAT(download(exec, strain.nonaffine_displacement), Each(DoubleNear(0, 1e-12)));
  });
}

TEST_P(StrainChecks, FitsASheetInItsOwnPlane) {
  Configuration flat = scattered(Cell::box({20, 20}), 900, random);
  flat.cell.periodic = {};
  Cell carried = flat.cell;
  carried.vectors[1] = {2, 21};
  const Configuration later = deformed(flat, carried, 0.03, random);
  const auto turned = [](Configuration frame) {
    frame.cell = {.periodic = {}};
    for (CellVector& x : frame.positions) x = {0.6 * x[0], x[1], 0.8 * x[0] + 5};
    return frame;
  };
  for_each_binning([&](const StrainOptions& options) {
    const auto measures_of = [&](const Configuration& from, const Configuration& to) {
      const LocalStrain strain =
          local_strain(exec, Uploaded(exec, from).frame, Uploaded(exec, to).frame, options);
      EXPECT_LT(strain.invalid, 5);
      return std::pair(download(exec, strain.d2min),
                       download(exec, shear_strain(exec, strain.gradient.view())));
    };
    const auto [d2min, shear] = measures_of(turned(flat), turned(later));
    const auto [flat_d2min, flat_shear] = measures_of(flat, later);
    EXPECT_THAT(d2min, Pointwise(DoubleNear(1e-12), flat_d2min));
    EXPECT_THAT(shear, Pointwise(DoubleNear(1e-10), flat_shear));
  });
}

}  // namespace
}  // namespace amorpha::testing
