#include "glass/elastic/embedded_law.hpp"

#include <algorithm>
#include <map>

#include "core/backend.hpp"

namespace amorpha::glass {
namespace {

/// By differences over five points, or fewer near an end.
double slope_at_knot(const EmbeddedAtom::Table& y, std::size_t k) {
  const std::size_t last = y.size() - 1;
  if (k == 0) return y[1] - y[0];
  if (k == last) return y[last] - y[last - 1];
  if (k == 1 || k + 1 == last) return 0.5 * (y[k + 1] - y[k - 1]);
  return ((y[k - 2] - y[k + 2]) + 8.0 * (y[k + 1] - y[k - 1])) / 12.0;
}

/// Hermite's cubic from knot k to the next.
Cubic cubic_after(const EmbeddedAtom::Table& y, std::size_t k) {
  const double rise = y[k + 1] - y[k];
  const double start = slope_at_knot(y, k);
  const double end = slope_at_knot(y, k + 1);
  return {{y[k], start, 3.0 * rise - 2.0 * start - end, start + end - 2.0 * rise}};
}

const EmbeddedAtom::Table& density_table(const EmbeddedAtom& potential, std::size_t from,
                                         std::size_t to) {
  const std::vector<EmbeddedAtom::Table>& tables = potential.elements[from].densities;
  return tables[tables.size() == 1 ? 0 : to];
}

}  // namespace

EmbeddedLaw make_embedded_law(const Executor& exec, const EmbeddedAtom& potential,
                              EmbeddedTables& tables) {
  const std::vector<std::size_t>& elements = potential.element_of_type;
  const std::size_t distances = potential.elements[0].densities[0].size() - 1;
  const std::size_t densities = potential.elements[0].embedding.size() - 1;
  std::vector<EmbeddedLaw::Piece> pieces;
  std::vector<Cubic> embeddings;
  // Where each one's cubics start. Types of one element share them.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> pair_starts;
  std::map<std::size_t, std::size_t> embedding_starts;
  for (const std::size_t high : elements) {
    if (embedding_starts.emplace(high, embeddings.size()).second) {
      for (std::size_t k = 0; k < densities; ++k)
        embeddings.push_back(cubic_after(potential.elements[high].embedding, k));
    }
    for (const std::size_t low : elements) {
      if (low > high || !pair_starts.emplace(std::pair(low, high), pieces.size()).second) continue;
      for (std::size_t k = 0; k < distances; ++k) {
        pieces.push_back({cubic_after(potential.elements[high].pair_energies[low], k),
                          {cubic_after(density_table(potential, high, low), k),
                           cubic_after(density_table(potential, low, high), k)}});
      }
    }
  }
  tables.pieces = uploaded(exec, pieces);
  tables.embeddings = uploaded(exec, embeddings);

  std::vector<EmbeddedLaw::Record> records;
  for (const std::size_t own : elements) {
    for (const std::size_t other : elements) {
      records.push_back({tables.pieces.data() + pair_starts.at(std::minmax(own, other)),
                         tables.embeddings.data() + embedding_starts.at(own), own > other ? 1 : 0});
    }
  }
  tables.records = uploaded(exec, records);
  return {.pairs = {tables.records.data(), static_cast<int>(elements.size())},
          .range = potential.cutoff,
          .distances = {1.0 / potential.distance_step, static_cast<int>(distances) - 1},
          .densities = {1.0 / potential.density_step, static_cast<int>(densities) - 1},
          .straight_from = potential.straight_from.value_or(static_cast<double>(densities) *
                                                            potential.density_step)};
}

}  // namespace amorpha::glass
