#pragma once

#include "core/algorithms.hpp"
#include "core/atomic.hpp"
#include "particles/dynamics/unwrapper.hpp"
#include "particles/rounding.hpp"

namespace amorpha::particles {

/// Counts of the particles whose step to a frame is in doubt.
struct StepDoubts {
  std::int32_t near_half = 0;   ///< Of the cell, or if the step is recorded, beyond.
  std::int32_t travellers = 0;  ///< Those whose recorded step is not the nearest image.
  std::int32_t returned = 0;    ///< Those of them that are back where they were, in another image.
  std::array<std::int32_t, 3> returned_along{};
};

template <class Backend>
struct UnwrapperKernels {
  /// The slot of each id. New ids get one.
  static Array<std::int32_t, 1> enroll(Backend backend, const Array<std::uint64_t, 1>& ids,
                                       Index width, Sightings& sightings);
  /// The frames have one roster, with these slots.
  static std::vector<StepDoubts> step(Backend backend, TracedFrames frames,
                                      const std::int32_t* slots, bool sums_steps,
                                      Sightings& sightings);
};

namespace unwrapping {

template <class Backend>
void make_room(Backend backend, Index wanted, Index width, Sightings& sightings) {
  if (wanted <= sightings.ids.size()) return;
  require(wanted <= max_particles, "the run has over ", max_particles, " different ids");
  const Executor& exec = backend.exec;
  const Index room = std::max(wanted, 2 * sightings.count);
  Sightings larger{sightings.count, Array<std::uint64_t, 1>(exec, {room}),
                   Array<std::int32_t, 1>(exec, {room}), Array<double, 2>(exec, {room, width})};
  const auto extend = [&](const auto& from, auto& to, auto spare) {
    fill(backend, to, spare);
    copy_bytes(exec, from.data(), exec.device(), to.data(), exec.device(),
               static_cast<std::size_t>(from.size()) * sizeof spare);
  };
  extend(sightings.ids, larger.ids, ~std::uint64_t{0});
  extend(sightings.slots, larger.slots, std::int32_t{0});
  extend(sightings.last, larger.last, std::numeric_limits<double>::quiet_NaN());
  sightings = std::move(larger);
}

/// A frame's lattice, carried back to the run's first cell as its coordinates are.
template <std::size_t D>
struct Step {
  double* coordinates;
  Matrix<D> vectors;
  Matrix<D> normals;  ///< Zero for open axes.
  Matrix<D> map;
  Vector<D> shift;
  double safe_square;  ///< As in Rounding.
  bool is_recorded;

  /// The image of `to` that follows on `from`.
  AMORPHA_HD Vector<D> unwrapped(const Vector<D>& from, const Vector<D>& to,
                                 StepDoubts& doubts) const {
    constexpr double near_half = Rounding<D>::near_half;
    if (dot(to - from, to - from) < safe_square) return to;
    Vector<D> images{};
    double longest = 0.0;
    double rest = 0.0;
    for (std::size_t a = 0; a < D; ++a) {
      const double fraction = dot(to - from, normals[a]);
      images[a] = std::rint(fraction);
      longest = Greatest{}(longest, std::abs(fraction));
      rest = Greatest{}(rest, std::abs(fraction - images[a]));
    }
    if ((is_recorded ? longest : rest) > near_half) atomic_add(&doubts.near_half, 1);
    if (!is_recorded) return to - times(images, vectors);
    if (longest > 0.5) atomic_add(&doubts.travellers, 1);
    if (longest > 0.5 && rest < 0.1) {
      atomic_add(&doubts.returned, 1);
      for (std::size_t a = 0; a < D; ++a) {
        if (images[a] != 0.0) atomic_add(&doubts.returned_along[a], 1);
      }
    }
    return to;
  }
};

template <std::size_t D, class Backend>
std::vector<StepDoubts> step(Backend backend, TracedFrames frames, const std::int32_t* slots,
                             bool sums_steps, Sightings& sightings) {
  std::vector<Step<D>> listed;
  for (const auto& frame : frames) {
    const Rounding<D> lattice(frame->header.stored);
    const Matrix<D> map = head<D>(frame->header.map);
    const Matrix<D> back = transposed(head<D>(reciprocal(frame->header.map)));
    const Matrix<D> normals = times(lattice.normals, transposed(map));
    Vector<D> shift{};
    std::copy_n(frame->shift.begin(), D, shift.begin());
    double steepest = 0.0;
    for (const Vector<D>& normal : normals) steepest = std::max(steepest, dot(normal, normal));
    listed.push_back({frame->coordinates.data(), times(lattice.vectors, back), normals, map, shift,
                      Rounding<D>::near_half * Rounding<D>::near_half / steepest,
                      frame->header.is_recorded});
  }
  const Array<Step<D>, 1> on_device = uploaded(backend.exec, listed);
  Array<StepDoubts, 1> found(backend.exec, {on_device.size()});
  fill(backend, found, StepDoubts{});
  const Step<D>* steps = on_device.data();
  StepDoubts* doubts = found.data();
  const Index count = on_device.size();
  const Index n = frames.front()->size();
  double* records = sightings.last.data();
  const Index width = sightings.last.extent(1);
  for_each(backend, n, [=] AMORPHA_HD(Index place) {
    double* record = records + slots[place] * width;
    Vector<D> last = planar_at<D>(record, 1, 0);
    Vector<D> sum = sums_steps ? planar_at<D>(record + D, 1, 0) : Vector<D>{};
    for (Index k = 0; k < count; ++k) {
      const Vector<D> given = planar_at<D>(steps[k].coordinates, n, place) - steps[k].shift;
      const bool is_new = std::isnan(last[0]);
      const Vector<D> next = is_new ? given : steps[k].unwrapped(last, given, doubts[k]);
      if (sums_steps) sum = is_new ? Vector<D>{} : sum + times(next - last, steps[k].map);
      store_planar(steps[k].coordinates, n, place, sums_steps ? sum : next);
      last = next;
    }
    store_planar(record, 1, 0, last);
    if (sums_steps) store_planar(record + D, 1, 0, sum);
  });
  return downloaded(backend.exec, doubts, count);
}

}  // namespace unwrapping

template <class Backend>
Array<std::int32_t, 1> UnwrapperKernels<Backend>::enroll(Backend backend,
                                                         const Array<std::uint64_t, 1>& ids,
                                                         Index width, Sightings& sightings) {
  const Executor& exec = backend.exec;
  const Index n = ids.size();
  const Index count = sightings.count;
  const std::uint64_t* wanted = ids.data();
  Array<std::int32_t, 1> result(exec, {n});
  Array<std::int32_t, 1> newcomers(exec, {n + 1});
  std::int32_t* slots = result.data();
  std::int32_t* before = newcomers.data();
  const std::uint64_t* known = sightings.ids.data();
  const std::int32_t* known_slots = sightings.slots.data();
  const auto look_up = [=] AMORPHA_HD(Index place) -> int {
    const Index found = place < n ? lower_bound(known, Index{0}, count, wanted[place]) : count;
    const bool is_new = place < n && (found == count || known[found] != wanted[place]);
    before[place] = is_new ? 1 : 0;
    if (place < n) slots[place] = is_new ? -1 : known_slots[found];
    return is_new && found < count ? 1 : 0;
  };
  const bool breaks_order = reduce(backend, n + 1, 0, look_up, Greatest{}) > 0;
  exclusive_scan(backend, newcomers.view());
  const Index added = fetch(exec, before + n);
  if (added == 0) return result;

  unwrapping::make_room(backend, count + added, width, sightings);
  std::uint64_t* all = sightings.ids.data();
  std::int32_t* all_slots = sightings.slots.data();
  for_each(backend, n, [=] AMORPHA_HD(Index place) {
    if (slots[place] >= 0) return;
    const Index slot = count + before[place];
    all[slot] = wanted[place];
    all_slots[slot] = slots[place] = static_cast<std::int32_t>(slot);
  });
  sightings.count += added;
  if (breaks_order) sort_pairs(backend, sightings.ids, sightings.slots, 64);
  return result;
}

template <class Backend>
std::vector<StepDoubts> UnwrapperKernels<Backend>::step(Backend backend, TracedFrames frames,
                                                        const std::int32_t* slots, bool sums_steps,
                                                        Sightings& sightings) {
  return in_plane_or_space(frames.front()->coordinates.extent(0), [&](auto dimension) {
    return unwrapping::step<decltype(dimension)::value>(backend, frames, slots, sums_steps,
                                                        sightings);
  });
}

}  // namespace amorpha::particles
