#include "particles/pair_sample.hpp"

#include <numbers>
#include <numeric>

#include "particles/identity.hpp"

namespace amorpha::particles {
namespace {

/// The slope that makes the phases agree best. They lose it.
double remove_slope(std::vector<Phase>& phases, const std::vector<double>& heights) {
  constexpr int steps_per_period = 4;
  constexpr int most_periods = 32;  // Across the material.
  const auto count = static_cast<double>(phases.size());
  const double squares = std::inner_product(heights.begin(), heights.end(), heights.begin(), 0.0);
  if (!(squares > 0.0)) return 0.0;
  const double step = 1.0 / (steps_per_period * std::sqrt(12.0 * squares / count));
  const auto coherence = [&](double slope) {
    Phase sum;
    for (std::size_t k = 0; k < phases.size(); ++k)
      sum += phases[k] * phase_of(-slope * heights[k]);
    return std::abs(sum) / count;
  };
  // Steeper slopes must do clearly better, as a few layers fit many of them.
  constexpr double margin = 0.1;
  double best = std::max(coherence(0.0), 3.0 / std::sqrt(count));
  double slope = 0.0;
  for (int steps = 1; steps <= steps_per_period * most_periods && best < 1.0 - margin; ++steps) {
    for (const double tried : {steps * step, -steps * step}) {
      const double found = coherence(tried);
      if (found <= best + margin) continue;
      best = found;
      slope = tried;
    }
  }
  for (std::size_t k = 0; k < phases.size(); ++k) phases[k] *= phase_of(-slope * heights[k]);
  return slope;
}

}  // namespace

std::vector<Track> sample_tracks(const Executor& exec, const Frame& reference,
                                 const Frame& current) {
  const Index n = reference.positions.size();
  Array<std::int32_t, 1> rows(exec, {sample_size(n)});
  for (Index k = 0; k < rows.size(); ++k) {
    rows(k) = static_cast<std::int32_t>(sampled_place(k, rows.size(), n));
  }
  Matches matches;
  if (!reference.ids.empty() && !current.ids.empty()) {
    matches = match_ids(exec, gather_ids(exec, reference.ids, rows.view()).view(),
                        index_ids(exec, current.ids, "the current frame"));
  }
  std::vector<Track> tracks;
  for (Index k = 0; k < rows.size(); ++k) {
    const Index partner = matches.rows.empty() ? rows(k) : matches.rows(k);
    if (partner < 0 || partner >= current.positions.size()) continue;
    Track& track = tracks.emplace_back();
    for (int a = 0; a < reference.cell.dimension; ++a) {
      track.reference[a] = reference.positions(rows(k), a);
      track.current[a] = current.positions(partner, a);
    }
  }
  return tracks;
}

Typical typical_of(std::span<double> values) {
  std::ranges::sort(values);
  const std::size_t span = values.size() / 4;
  const auto width_at = [&](std::size_t first) { return values[first + span] - values[first]; };
  std::size_t densest = 0;
  for (std::size_t first = 1; first + span < values.size(); ++first) {
    if (width_at(first) < width_at(densest)) densest = first;
  }
  // In a normal sample, the densest quarter is about half a standard deviation wide.
  const double reach = 5.0 * width_at(densest);
  const std::span cluster(std::ranges::lower_bound(values, values[densest] - reach),
                          std::ranges::upper_bound(values, values[densest + span] + reach));
  const double quartiles_apart = cluster[3 * cluster.size() / 4] - cluster[cluster.size() / 4];
  return {cluster[cluster.size() / 2],
          quartiles_apart / std::sqrt(static_cast<double>(cluster.size()))};
}

Phase phase_of(double turns) { return std::polar(1.0, 2.0 * std::numbers::pi * turns); }

CommonMotion common_motion(const std::vector<double>& turns,
                           const std::vector<std::vector<double>>& heights) {
  std::vector<Phase> phases(turns.size());
  std::ranges::transform(turns, phases.begin(), phase_of);
  CommonMotion motion;
  for (const std::vector<double>& along : heights) {
    motion.slopes.push_back(remove_slope(phases, along));
  }
  const Phase sum = std::accumulate(phases.begin(), phases.end(), Phase{});
  motion.offset = std::arg(sum) / (2.0 * std::numbers::pi);
  return motion;
}

}  // namespace amorpha::particles
