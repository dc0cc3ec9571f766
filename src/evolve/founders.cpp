#include "evolve/founders.hpp"

#include <algorithm>

#include "evolve/reduced/slot_store.hpp"

namespace amorpha::evolve {
namespace {

/// The error to beat. With trapezoids, the original leaves out the last.
double error_without_genes(const Model& model) {
  const std::vector<double>& target = model.target;
  double sum = 0.0;
  if (rule_set(model.rules).sums_trapezoids) {
    for (int i = 0; i < samples - 2; ++i) sum += (target[i] + target[i + 1]) / (2 * samples);
  } else {
    for (const double value : target) sum += value / samples;
  }
  return sum;
}

struct Search {
  std::size_t replicate;
  Index attempts = 0;
};

}  // namespace

Index most_attempts(Index length) {
  return std::clamp<Index>(400'000'000 / length, 100, 1'000'000);
}

void give_up_search(std::uint32_t seed, Index length) {
  throw InvalidArgument(concat(
      "evolve: with seed ", seed, ", none of ", most_attempts(length), " random genomes of ",
      length, " bits does better than having no genes; try another genome size, w_max or target"));
}

// Attempt a takes the draws after a · length, so many attempts can be made at once.
std::vector<Founder> find_founders(const Executor& exec, const Parameters& parameters,
                                   const std::vector<std::uint32_t>& seeds) {
  const Index length = parameters.genome_size;
  const Array<double, 1> target = uploaded(exec, parameters.model.target);
  const Scorer scorer = scorer_for(parameters.model, target.data());
  const double to_beat = error_without_genes(parameters.model);
  const std::uint64_t stream =
      random::stream_number(0, mutation_phase, parameters.width * parameters.height);
  const Index batch = std::clamp<Index>((exec.is_cuda() ? 4'000'000 : 400'000) / length, 1, 1024);
  const std::size_t most_searches = std::min<std::size_t>(
      seeds.size(), exec.is_cuda() ? 64 : static_cast<std::size_t>(exec.threads()));
  const SlotStore store(exec, batch * static_cast<Index>(most_searches), length);

  std::vector<Founder> founders(seeds.size());
  std::vector<Search> searches;
  for (std::size_t started = 0; started < seeds.size() || !searches.empty();) {
    while (started < seeds.size() && searches.size() < most_searches) {
      searches.push_back({started++});
    }
    std::vector<Candidate> candidates;
    for (const Search& search : searches) {
      for (Index k = search.attempts; k < search.attempts + batch; ++k) {
        candidates.push_back(
            {seeds[search.replicate], stream, static_cast<std::uint64_t>(k * length)});
      }
    }
    const Array<Candidate, 1> placed = uploaded(exec, candidates);
    with_kernels(exec, [&](auto kernels, auto backend) {
      kernels.draw_genomes(backend, placed.data(), store.slots(), placed.size());
      kernels.score_genomes(backend, scorer, store.slots(), 0, placed.size(), nullptr);
    });
    const std::vector<Score> scores = downloaded(exec, store.slots().scores, placed.size());

    std::vector<Search> unfinished;
    Index first = 0;
    for (const auto [replicate, attempts] : searches) {
      const Index allowed = std::min(batch, most_attempts(length) - attempts);
      Index k = 0;
      while (k < allowed && !beats(scores[first + k].error, to_beat)) ++k;
      if (k < allowed) {
        founders[replicate] = {store.get(exec, {static_cast<std::int32_t>(first + k)}).front(),
                               static_cast<std::uint64_t>((attempts + k + 1) * length)};
      } else {
        if (attempts + batch >= most_attempts(length)) give_up_search(seeds[replicate], length);
        unfinished.push_back({replicate, attempts + batch});
      }
      first += batch;
    }
    searches = std::move(unfinished);
  }
  return founders;
}

}  // namespace amorpha::evolve
