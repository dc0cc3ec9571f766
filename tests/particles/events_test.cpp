#include <amorpha/particles/events.hpp>
#include <amorpha/particles/time_average.hpp>
#include <deque>
#include <numeric>

#include "brute_force.hpp"
#include "support.hpp"

namespace amorpha::testing {
namespace {

using particles::Cell;

class EventsOn : public OnEachDevice {};
AMORPHA_ON_EACH_DEVICE(EventsOn);

/// Of all valid particles that lie within `bond` of each other.
particles::Events events_of(const Executor& exec, const Configuration& before,
                            const Configuration& after, double bond) {
  const Uploaded current(exec, after);
  const particles::LocalStrain strain =
      local_strain(exec, Uploaded(exec, before).frame, current.frame, {.cutoff = 2.0});
  return find_events(exec, current.frame, strain.d2min.view(), strain.gradient.view(),
                     strain.d2min.view(), strain.valid.view(), 0.0, {.cutoff = bond});
}

TEST_P(EventsOn, HaveTheBitsOfOneThreadAroundPercolation) {
  std::mt19937_64 random(1);
  const Cell cell = Cell::box({20.0, 22.0, 18.0});
  const Configuration before = scattered(cell, 8000, random);
  const Configuration after = deformed(before, cell, 0.05, random);
  const Executor serial = Executor::cpu(1);
  for (const double bond : {0.8, 1.0}) {
    const particles::Events found = events_of(exec, before, after, bond);
    const particles::Events expected = events_of(serial, before, after, bond);
    EXPECT_EQ(expected.percolates(0, 0), bond == 1.0);
    EXPECT_EQ(download(exec, found.centers), download(serial, expected.centers));
    EXPECT_EQ(download(exec, found.gyration_radii), download(serial, expected.gyration_radii));
    EXPECT_EQ(download(exec, found.sum_d2min), download(serial, expected.sum_d2min));
    EXPECT_EQ(download(exec, found.axes), download(serial, expected.axes));
  }
}

class TimeAverageOn : public OnEachDevice {};
AMORPHA_ON_EACH_DEVICE(TimeAverageOn);

particles::AveragedPositions averaged(const Executor& exec, const std::vector<Configuration>& run) {
  std::deque<Uploaded> uploads;
  std::vector<particles::Frame> window;
  window.reserve(run.size());
  for (const Configuration& frame : run) window.push_back(uploads.emplace_back(exec, frame).frame);
  return average_positions(exec, window);
}

TEST_P(TimeAverageOn, HasTheBitsOfOneThreadAsParticlesLeave) {
  std::mt19937_64 random(3);
  Cell cell = Cell::box({20.0, 22.0, 18.0});
  cell.periodic[1] = false;
  Configuration start = scattered(cell, 9000, random);
  start.ids.resize(9000);
  std::iota(start.ids.begin(), start.ids.end(), 1);
  std::vector<Configuration> run;
  for (std::size_t k = 0; k < 5; ++k) {
    cell.vectors[2][0] += 0.3;
    Configuration& frame = run.emplace_back(deformed(start, cell, 0.1, random));
    frame = {cell, frame.positions, start.ids};
    frame.positions.resize(9000 - 10 * k);
    frame.ids.resize(9000 - 10 * k);
  }
  const particles::AveragedPositions found = averaged(exec, run);
  const Executor serial = Executor::cpu(1);
  EXPECT_EQ(found.incomplete, 20);
  EXPECT_EQ(download(exec, found.positions), download(serial, averaged(serial, run).positions));
}

TEST_P(TimeAverageOn, RefusesFramesThatDoNotFitTogether) {
  std::mt19937_64 random(4);
  std::vector run(2, scattered(Cell::box({4.0, 4.0}), 10, random));
  run[1].cell.periodic[0] = false;
  EXPECT_REFUSED(averaged(exec, run), InvalidArgument, "not periodic along the same axes");
  EXPECT_REFUSED(averaged(exec, {}), InvalidArgument, "the window has 0 frames");
}

}  // namespace
}  // namespace amorpha::testing
