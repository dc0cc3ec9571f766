#pragma once

// A step of the minimiser is three passes: aim(), the forces, and judge(). Near jamming there are
// very many steps and few pairs, so the two that read the history cost as much as the forces.

#include "core/unroll.hpp"
#include "glass/elastic/bonds_impl.hpp"
#include "glass/elastic/panels.hpp"

namespace amorpha::glass {

/// The vectors of a minimisation, with a line for each slot and axis.
struct Descent {
  double* anchor;     ///< From the given positions to those at which the bonds were found.
  double* moves;      ///< From there to the accepted ones.
  double* gradient;   ///< At those.
  double* direction;  ///< Of the next step.
  double* found;      ///< The bonds' positions at the anchor.
  double* forces;     ///< After the step on trial.
  /// The preconditioner P times `gradient` and `forces`; without one, those themselves.
  double* scaled_gradient;
  double* scaled_forces;
  Panels history;  ///< The last steps s, and P times the changes y of the gradient.
};

/// The weights of s and y in a direction, and then that of the gradient.
using DirectionWeights = Vector<2 * wide_panel + 1>;

/// The squared lengths of the longest move of a step, and of the longest from the anchor.
struct Stride {
  double step = 0.0;
  double drift = 0.0;

  [[nodiscard]] AMORPHA_HD Stride merged(const Stride& other) const {
    return {Greatest{}(step, other.step), Greatest{}(drift, other.drift)};
  }
};

/// The columns of judge(), for the step s that changes the gradient by y, to g. The first are g's
/// products with the history as it was. The first y of a product stands for P y. The last column is
/// a maximum, and the others are sums.
struct Judged {
  enum Column : std::uint8_t { s_g = 2 * wide_panel, y_g, s_y, y_y, first_slope, max_force, count };
};

template <class Backend, std::size_t D>
struct RelaxKernels {
  /// Takes the step on trial if its length is given. Then it sets the direction, and moves the
  /// bonds' positions by all of that.
  static Stride aim(Backend backend, Descent state, std::optional<double> accepted,
                    DirectionWeights weights, double* positions);
  /// Moves them by this multiple instead.
  static Stride place(Backend backend, Descent state, double length, double* positions);
  /// Gives rows of partial results, and keeps the step as vector `place` of the history.
  static Array<double, 2> judge(Backend backend, Descent state, double length, int place);

  /// Makes moves + length · direction the anchor. Gives the positions there by row, and the squared
  /// length of the longest move from the given ones.
  static std::pair<Array<double, 2>, double> anchor(Backend backend, particles::Positions given,
                                                    const std::int32_t* rows, Descent state,
                                                    double length);
  /// Copies vectors between two orders of the slots.
  static void reorder(Backend backend, const Array<std::int32_t, 1>& old_rows,
                      const std::int32_t* new_rows, Panels from, Panels to);
};

template <class Backend, std::size_t D>
Stride RelaxKernels<Backend, D>::aim(Backend backend, Descent state, std::optional<double> accepted,
                                     DirectionWeights weights, double* positions) {
  const bool accepts = accepted.has_value();
  const double length = accepted.value_or(0.0);
  const auto aim_one = [=] AMORPHA_HD(Index slot) -> Stride {
    Stride stride;
    for (Index line = slot * Index{D}; line < (slot + 1) * Index{D}; ++line) {
      const double* s = state.history.at(0, line);
      const double* y = state.history.at(1, line);
      Vector<4> sums;
      AMORPHA_VECTORIZE
      for (int k = 0; k < 4; ++k) {
        sums[k] = std::fma(weights[k], s[k], weights[k + 4] * s[k + 4]) +
                  std::fma(weights[k + 8], y[k], weights[k + 12] * y[k + 4]);
      }
      const double gradient = accepts ? -state.forces[line] : state.gradient[line];
      const double scaled = accepts ? -state.scaled_forces[line] : state.scaled_gradient[line];
      const double moved = state.moves[line] + (accepts ? length * state.direction[line] : 0.0);
      const double step = ((sums[0] + sums[2]) + (sums[1] + sums[3])) + weights.back() * scaled;
      state.scaled_gradient[line] = scaled;
      state.gradient[line] = gradient;
      state.moves[line] = moved;
      state.direction[line] = step;
      positions[line] = state.found[line] + (moved + step);
      stride.step += step * step;
      stride.drift += (moved + step) * (moved + step);
    }
    return stride;
  };
  return reduce(backend, state.history.lines / Index{D}, Stride{}, aim_one, Merge{});
}

template <class Backend, std::size_t D>
Stride RelaxKernels<Backend, D>::place(Backend backend, Descent state, double length,
                                       double* positions) {
  const auto place_one = [=] AMORPHA_HD(Index slot) -> Stride {
    Stride stride;
    for (Index line = slot * Index{D}; line < (slot + 1) * Index{D}; ++line) {
      const double step = length * state.direction[line];
      const double moved = state.moves[line] + step;
      positions[line] = state.found[line] + moved;
      stride.step += step * step;
      stride.drift += moved * moved;
    }
    return stride;
  };
  return reduce(backend, state.history.lines / Index{D}, Stride{}, place_one, Merge{});
}

template <class Backend, std::size_t D>
Array<double, 2> RelaxKernels<Backend, D>::judge(Backend backend, Descent state, double length,
                                                 int place) {
  constexpr Index stretch = 24;
  const Index lines = state.history.lines;
  Array<double, 2> result(backend.exec, {(lines + stretch - 1) / stretch, Judged::count});
  auto* rows = reinterpret_cast<Vector<Judged::count>*>(result.data());
  const auto judge_stretch = [=] AMORPHA_HD(Index item) {
    const Index first = item * stretch;
    const Index end = first + stretch < lines ? first + stretch : lines;
    Vector<Judged::count> row{};
    for (int half = 0; half < 2; ++half) {
      Vector<wide_panel> sums{};
      for (Index line = first; line < end; ++line) {
        const double* entries = state.history.at(half, line);
        const double g = -state.forces[line];
        AMORPHA_VECTORIZE
        for (int k = 0; k < wide_panel; ++k) sums[k] = std::fma(g, entries[k], sums[k]);
      }
      for (int k = 0; k < wide_panel; ++k) row[half * wide_panel + k] = sums[k];
    }
    for (Index line = first; line < end; ++line) {
      const double g = -state.forces[line];
      const double s = state.history.at(0, line)[place] = length * state.direction[line];
      const double y = g - state.gradient[line];
      const double scaled_y = -state.scaled_forces[line] - state.scaled_gradient[line];
      state.history.at(1, line)[place] = scaled_y;
      row[Judged::s_g] += s * g;
      row[Judged::y_g] += scaled_y * g;
      row[Judged::s_y] += s * y;
      row[Judged::y_y] += scaled_y * y;
      row[Judged::first_slope] += s * state.gradient[line];
      row[Judged::max_force] = Greatest{}(row[Judged::max_force], std::abs(g));
    }
    rows[item] = row;
  };
  for_each(backend, result.extent(0), judge_stretch, slot_chunk);
  return result;
}

template <class Backend, std::size_t D>
std::pair<Array<double, 2>, double> RelaxKernels<Backend, D>::anchor(Backend backend,
                                                                     particles::Positions given,
                                                                     const std::int32_t* rows,
                                                                     Descent state, double length) {
  Array<double, 2> result(backend.exec, {given.size(), D});
  double* positions = result.data();
  const auto anchor_one = [=] AMORPHA_HD(Index slot) -> double {
    double square = 0.0;
    for (Index a = 0; a < Index{D}; ++a) {
      const Index line = slot * Index{D} + a;
      const double step = length * state.direction[line];
      const double anchor = state.anchor[line] += state.moves[line] + step;
      state.moves[line] = -step;
      positions[rows[slot] * Index{D} + a] = given(rows[slot], a) + anchor;
      square += anchor * anchor;
    }
    return square;
  };
  const double longest = reduce(backend, given.size(), 0.0, anchor_one, Greatest{});
  return {std::move(result), longest};
}

template <class Backend, std::size_t D>
void RelaxKernels<Backend, D>::reorder(Backend backend, const Array<std::int32_t, 1>& old_rows,
                                       const std::int32_t* new_rows, Panels from, Panels to) {
  const Index n = old_rows.size();
  Array<Index, 1> by_row(backend.exec, {n});
  Index* old_slots = by_row.data();
  const std::int32_t* rows = old_rows.data();
  for_each(backend, n, [=] AMORPHA_HD(Index slot) { old_slots[rows[slot]] = slot; });
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    const Index old = old_slots[new_rows[slot]];
    for (Index panel = 0; panel < from.count; ++panel) {
      for (Index k = 0; k < Index{D} * from.width; ++k)
        to.at(panel, slot * Index{D})[k] = from.at(panel, old * Index{D})[k];
    }
  });
}

}  // namespace amorpha::glass
