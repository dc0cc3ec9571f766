#include "particles/reach.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace amorpha::particles {
namespace {

/// Squares and sums of squares of lengths in this range neither overflow nor underflow.
void check_length(double cutoff) {
  require(cutoff > 0.0, "the cutoff is ", cutoff, ", but must be positive");
  require(cutoff >= 1e-60 && cutoff <= 1e60, "the cutoff is ", cutoff,
          ", but must be between 1e-60 and 1e60");
}

using TypePair = std::pair<std::int32_t, std::int32_t>;

std::map<TypePair, double> cutoffs_by_pair(const NeighborOptions& options) {
  std::map<TypePair, double> cutoffs;
  for (const PairCutoff& pair : options.pair_cutoffs) {
    check_length(pair.cutoff);
    const double earlier =
        cutoffs.emplace(std::minmax(pair.first, pair.second), pair.cutoff).first->second;
    require(earlier == pair.cutoff, "types ", pair.first, " and ", pair.second,
            " have two cutoffs, ", earlier, " and ", pair.cutoff);
  }
  return cutoffs;
}

}  // namespace

void validate(const NeighborOptions& options) {
  require(options.nearest >= 0 && options.nearest <= max_nearest,
          "the number of nearest neighbours is ", options.nearest, ", but must be from 1 to ",
          max_nearest);
  if (!options.is_by_cutoff()) {
    require(options.cutoff == 0.0 && options.pair_cutoffs.empty() &&
                options.diameter_rule == DiameterRule::none &&
                (options.nearest == 0 || !options.voronoi),
            "neighbours go by a cutoff, by count or by Voronoi faces, but two of these are given");
    const VoronoiOptions faces = options.voronoi.value_or(VoronoiOptions{});
    for (const double least : {faces.min_face, faces.min_edge})
      require(least >= 0.0, "the least size of a face or edge is ", least,
              ", but must be 0 or more");
    return;
  }
  if (options.pair_cutoffs.empty() || options.cutoff != 0.0) check_length(options.cutoff);
  require(options.pair_cutoffs.empty() || options.diameter_rule == DiameterRule::none,
          "cutoffs by pair of types and a diameter rule cannot be combined");
  static_cast<void>(cutoffs_by_pair(options));
  const std::size_t named = named_types(options).size();
  require(named <= max_cutoff_types, "the cutoffs name ", named, " types, but the limit is ",
          max_cutoff_types, "; use a diameter rule for a continuous spread of sizes");
}

std::vector<std::int32_t> named_types(const NeighborOptions& options) {
  std::vector<std::int32_t> types;
  for (const PairCutoff& pair : options.pair_cutoffs) {
    types.insert(types.end(), {pair.first, pair.second});
  }
  std::ranges::sort(types);
  types.erase(std::ranges::unique(types).begin(), types.end());
  return types;
}

PairTable tabulate_pairs(const NeighborOptions& options, std::uint64_t present,
                         std::int32_t other_type) {
  const std::map<TypePair, double> cutoffs = cutoffs_by_pair(options);
  std::vector<std::int32_t> types = named_types(options);
  types.push_back(other_type);
  PairTable table{.squared = std::vector<double>(types.size() * types.size())};
  for (std::size_t a = 0; a < types.size(); ++a) {
    for (std::size_t b = 0; b < types.size(); ++b) {
      if (((present >> a) & (present >> b) & 1U) == 0) continue;
      const auto found = cutoffs.find(std::minmax(types[a], types[b]));
      const double cutoff = found != cutoffs.end() ? found->second : options.cutoff;
      require(cutoff > 0.0, "no cutoff is given between types ", types[a], " and ", types[b]);
      table.squared[a * types.size() + b] = cutoff * cutoff;
      table.longest = std::max(table.longest, cutoff);
    }
  }
  return table;
}

}  // namespace amorpha::particles
