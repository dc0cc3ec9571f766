#pragma once

// Each binned particle's displacement to the other frame, less the cell's.

#include <bit>
#include <limits>

#include "particles/flip_evidence.hpp"
#include "particles/rounding.hpp"
#include "particles/strain_problem.hpp"

namespace amorpha::particles::fitting {

template <std::size_t D, class Backend>
std::vector<Track> sample_binned_tracks(Backend backend, const MatchedFrames& frames) {
  const Index n = frames.list.size;
  const SlotVectors<Backend, D> binned{frames.list.positions.data(), n};
  const Positions other = frames.other_positions;
  const std::int32_t* rows = frames.other_rows;
  const auto track_of = [=] AMORPHA_HD(Index slot) -> Track {
    Track track;
    for (std::size_t a = 0; a < D; ++a) {
      track.reference[a] = binned.at(slot, a);
      track.current[a] =
          rows[slot] < 0 ? std::numeric_limits<double>::quiet_NaN() : other(rows[slot], a);
    }
    return track;
  };
  std::vector<Track> tracks = sampled<Track>(backend, n, sample_size(n), track_of);
  std::erase_if(tracks, [](const Track& track) { return std::isnan(track.current[0]); });
  return tracks;
}

/// See StrainProblem::binned_unwrapping.
template <std::size_t D, class Backend>
Array<double, 1> unwrap_binned(Backend backend, const CellList& list, Positions positions,
                               Unwrapping record) {
  const Index n = list.size;
  Array<double, 1> result(backend.exec, {n * static_cast<Index>(D)});
  const SlotVectors<Backend, D, double> shifts{result.data(), n};
  const SlotVectors<Backend, D> binned{list.positions.data(), n};
  const Matrix<D> vectors = head<D>(list.cell.vectors);
  const std::int32_t* rows = list.rows.data();
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    const Index row = rows[slot];
    shifts.store(slot, position_of<D>(positions, row) - binned[slot] + record.shift(row, vectors));
  });
  return result;
}

/// u = (x′ − o′) − (x − o) A, as recorded or else as the nearest image. Its terms are as large as
/// the cell, so they are summed accurately: an error in u would be an error in every bond. A record
/// only picks the image, so its own digits do not matter.
template <std::size_t D, class Backend>
Array<double, 1> displace(Backend backend, const StrainProblem& problem, Matrix<D> map,
                          bool as_recorded) {
  const Index n = problem.frames.list.size;
  Array<double, 1> result = make_padded<double>(backend, n * static_cast<Index>(D));
  const SlotVectors<Backend, D, double> displacements{result.data(), n};
  const SlotVectors<Backend, D> binned{problem.frames.list.positions.data(), n};
  const SlotVectors<Backend, D> binned_unwrapping{problem.binned_unwrapping, n};
  const Unwrapping other_unwrapping = problem.other_unwrapping;
  const Matrix<D> other_vectors = head<D>(problem.other_stored.vectors);
  const Rounding<D> rounding(problem.other_stored);
  const Vector<D> drift = head<D>(problem.other_unflipped.origin) -
                          times(head<D>(problem.binned_unflipped.origin), map);
  const Positions other = problem.frames.other_positions;
  const std::int32_t* rows = problem.frames.other_rows;
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    if (slot + gather_lookahead < n && rows[slot + gather_lookahead] >= 0) {
      prefetch(other.address(rows[slot + gather_lookahead]));
    }
    Vector<D> u{};
    if (rows[slot] < 0) {
      u[0] = std::numeric_limits<double>::quiet_NaN();
    } else {
      const Vector<D> from = binned[slot];
      const Vector<D> to = position_of<D>(other, rows[slot]);
      const Vector<D> images =
          rounding.images_in(as_recorded ? times(binned_unwrapping[slot], map) -
                                               other_unwrapping.shift(rows[slot], other_vectors)
                                         : to - drift - times(from, map));
      for (std::size_t a = 0; a < D; ++a) {
        AccurateSum sum(to[a]);
        if (drift[a] != 0.0) sum.add(-drift[a]);
        for (std::size_t b = 0; b < D; ++b) {
          if (map[b][a] != 0.0) sum.add_product(-from[b], map[b][a]);
          if (images[b] != 0.0) sum.add_product(-images[b], rounding.vectors[b][a]);
        }
        u[a] = sum.value();
      }
    }
    displacements.store(slot, u);
  });
  return result;
}

/// Over a sample of the binned frame's bonds.
template <std::size_t D, class Backend>
SeparationSums sum_separations(Backend backend, const MatchedFrames& frames,
                               const double* binned_unwrapping, Unwrapping other_unwrapping,
                               Matrix<D> other_vectors) {
  const Index n = frames.list.size;
  const Searcher<Backend, D> searcher(frames.list);
  const SlotVectors<Backend, D> shifts{binned_unwrapping, n};
  const Matrix<D> normals = head<D>(reciprocal(frames.list.cell.vectors));
  const Positions other = frames.other_positions;
  const std::int32_t* rows = frames.other_rows;
  const auto sums_of = [=] AMORPHA_HD(Index slot) -> SeparationSums {
    SeparationSums sums;
    if (rows[slot] < 0) return sums;
    const auto unwrapped = [&](Index k) {
      return position_of<D>(other, rows[k]) + other_unwrapping.shift(rows[k], other_vectors);
    };
    searcher.for_each_neighbor(static_cast<int>(slot), [&](int j, const Vector<D>& bond) {
      if (rows[j] < 0) return;
      const Vector<D> from =
          (searcher.positions[j] - searcher.positions[slot]) + (shifts[j] - shifts[slot]);
      const Vector<D> to = unwrapped(j) - unwrapped(slot);
      for (std::size_t a = 0; a < D; ++a) {
        sums.crossings[a] += std::abs(dot(from - bond, normals[a])) > 0.5 ? 1.0 : 0.0;
        for (std::size_t b = 0; b < D; ++b) {
          sums.from_from[a][b] += from[a] * from[b];
          sums.from_to[a][b] += from[a] * to[b];
        }
      }
    });
    return sums;
  };
  SeparationSums total;
  for (const SeparationSums& one :
       sampled<SeparationSums>(backend, n, face_sample_size(n), sums_of)) {
    total.crossings = total.crossings + one.crossings;
    for (std::size_t a = 0; a < D; ++a) {
      total.from_from[a] = total.from_from[a] + one.from_from[a];
      total.from_to[a] = total.from_to[a] + one.from_to[a];
    }
  }
  return total;
}

/// The particles whose recorded displacement is not the nearest image.
struct Travellers {
  Index count = 0;
  Index returned = 0;      ///< Those that are back where they began, in another image.
  std::uint64_t axes = 0;  ///< A bit for each axis along which one of those went.

  [[nodiscard]] AMORPHA_HD Travellers merged(const Travellers& other) const {
    return {count + other.count, returned + other.returned, axes | other.axes};
  }
};

/// Whether the image flags were reset or dropped between the frames. Then particles seem to travel
/// by whole periods in all directions, whereas true travellers end anywhere, and a slip has one
/// direction.
template <std::size_t D, class Backend>
bool record_is_broken(Backend backend, SlotVectors<Backend, D> recorded, Rounding<D> rounding) {
  const auto judge = [=] AMORPHA_HD(Index slot) -> Travellers {
    const Vector<D> u = recorded[slot];
    if (!(dot(u, u) >= rounding.safe_square)) return {};
    const Vector<D> images = rounding.images_in(u);
    std::uint64_t axes = 0;
    for (std::size_t a = 0; a < D; ++a) axes |= std::uint64_t{images[a] != 0.0} << a;
    if (axes == 0) return {};
    const bool has_returned = rounding.longest_fraction(rounding.nearest(u)) < 0.1;
    return has_returned ? Travellers{1, 1, axes} : Travellers{1, 0, 0};
  };
  const Travellers found = reduce(backend, recorded.slots, Travellers{}, judge, Merge{});
  return found.returned >= 4 && 2 * found.returned > found.count && std::popcount(found.axes) > 1;
}

}  // namespace amorpha::particles::fitting
