#include "workflow/evolution/statistics_layout.hpp"

#include <algorithm>

namespace amorpha::workflow {
namespace {

using Source = StatisticsLayout::Source;
using Row = StatisticsLayout::Row;

Row reduced_row(const Source& source) {
  const evolve::Traits& t = source.traits;
  return {t.fitness,         t.metabolic_error,  t.genome_size,          t.coding_rnas,
          t.non_coding_rnas, t.functional_genes, t.non_functional_genes, t.mutations,
          t.mutations};
}

Row fitness_row(const Source& source) {
  const evolve::Traits& t = source.traits;
  return {source.cells, t.fitness, t.genome_size, t.metabolic_error, source.details->parent_error,
          t.fitness};
}

Row genes_row(const Source& source) {
  const evolve::Traits& t = source.traits;
  const evolve::Details& d = *source.details;
  return {t.coding_rnas,
          t.non_coding_rnas,
          d.coding_rna_length,
          d.non_coding_rna_length,
          t.functional_genes,
          t.non_functional_genes,
          d.functional_gene_length,
          d.non_functional_gene_length};
}

Row mutation_row(const Source& source) {
  const auto [flips, insertions, removals, duplications, deletions, translocations, inversions] =
      source.details->events;
  return {flips + insertions + removals,
          duplications + deletions + translocations + inversions,
          flips,
          insertions + removals,
          duplications,
          deletions,
          translocations,
          inversions};
}

Row bp_row(const Source& source) {
  Row row{};
  std::ranges::copy(source.details->outside, row.begin());
  return row;
}

std::vector<StatisticsLayout> standard_layouts() {
  std::vector<StatisticsLayout> layouts;
  const auto add = [&](std::string_view kind, auto row_of, std::vector<std::string_view> columns) {
    columns.insert(columns.begin(), "generation");
    for (const bool is_mean : {false, true}) {
      std::string header =
          is_mean ? "# The mean over the population\n" : "# The fittest organism\n";
      for (std::size_t i = 0; i < columns.size(); ++i)
        header += concat("# ", i + 1, ". ", columns[i], "\n");
      layouts.push_back({concat("stat_", kind, is_mean ? "_glob.out" : "_best.out"), header, ' ', 7,
                         is_mean, static_cast<int>(columns.size()) - 1, row_of});
    }
  };
  add("fitness", fitness_row,
      {"population_size", "fitness", "genome_size", "metabolic_error", "parent_error",
       "metabolic_fitness", "secretion_error", "parent_secretion_error", "secretion_fitness",
       "compound"});
  add("genes", genes_row,
      {"coding_rnas", "non_coding_rnas", "coding_rna_length", "non_coding_rna_length",
       "functional_genes", "non_functional_genes", "functional_gene_length",
       "non_functional_gene_length"});
  add("mutation", mutation_row,
      {"local_mutations", "rearrangements", "flips", "indels", "duplications", "deletions",
       "translocations", "inversions"});
  add("bp", bp_row,
      {evolve::detail_names.end() - evolve::Outside{}.size(), evolve::detail_names.end()});
  return layouts;
}

}  // namespace

std::span<const StatisticsLayout> statistics_layouts(evolve::Rules rules) {
  constexpr const char* header =
      "Generation,fitness,metabolic_error,amount_of_dna,nb_coding_rnas,nb_non_coding_rnas,"
      "nb_functional_genes,nb_non_functional_genes,nb_mut,nb_switch\n";
  static const auto& reduced = *new std::vector<StatisticsLayout>{
      {"stats_simd_best.csv", header, ',', 6, false, 9, reduced_row},
      {"stats_simd_mean.csv", header, ',', 6, true, 9, reduced_row}};
  static const auto& standard = *new std::vector(standard_layouts());
  return rules == evolve::Rules::aevol5 ? standard : reduced;
}

}  // namespace amorpha::workflow
