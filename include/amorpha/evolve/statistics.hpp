#pragma once

#include <amorpha/core/array.hpp>
#include <amorpha/evolve/mutation.hpp>

namespace amorpha::evolve {

/// The traits of one organism, or their mean over the cells.
struct Traits {
  double fitness = 0.0;
  double metabolic_error = 0.0;
  double genome_size = 0.0;
  double coding_rnas = 0.0;
  double non_coding_rnas = 0.0;
  double functional_genes = 0.0;
  double non_functional_genes = 0.0;
  double mutations = 0.0;  ///< At birth.

  friend bool operator==(const Traits&, const Traits&) = default;
};

/// The bits that lie outside every gene, every functional one, and every other one; the same for
/// RNAs, with their promoters, and coding ones; and outside what is essential: the functional
/// genes with their RNAs' promoters and terminators, and the same for all genes.
using Outside = std::array<double, 8>;

/// The further traits of aevol5. Lengths are means in bits; a gene's is that of its codons.
struct Details {
  double parent_error = 0.0;
  double coding_rna_length = 0.0;
  double non_coding_rna_length = 0.0;
  double functional_gene_length = 0.0;
  double non_functional_gene_length = 0.0;
  std::array<double, mutation_kinds> events{};  ///< At birth, by MutationKind.
  Outside outside{};                            ///< Its mean is NaN without `more_stats`.
};

/// The names of the numbers in Traits and in Details, in order.
inline constexpr auto trait_names = std::to_array<std::string_view>(
    {"fitness", "metabolic_error", "genome_size", "coding_rnas", "non_coding_rnas",
     "functional_genes", "non_functional_genes", "mutations"});
inline constexpr auto detail_names =
    std::to_array<std::string_view>({"parent_error",
                                     "coding_rna_length",
                                     "non_coding_rna_length",
                                     "functional_gene_length",
                                     "non_functional_gene_length",
                                     "flips",
                                     "small_insertions",
                                     "small_deletions",
                                     "duplications",
                                     "deletions",
                                     "translocations",
                                     "inversions",
                                     "outside_genes",
                                     "outside_functional_genes",
                                     "outside_non_functional_genes",
                                     "outside_rnas",
                                     "outside_coding_rnas",
                                     "outside_non_coding_rnas",
                                     "non_essential",
                                     "non_essential_for_any_gene"});
static_assert(sizeof(Traits) == trait_names.size() * sizeof(double) &&
              sizeof(Details) == detail_names.size() * sizeof(double));

/// Some traits of the best organism, and their means over the cells.
template <class T>
struct BestAndMean {
  T best;  ///< Of the first cell among those with the lowest error.
  T mean;

  friend bool operator==(const BestAndMean&, const BestAndMean&) = default;
};

using Statistics = BestAndMean<Traits>;

/// The statistics of some generations, as arrays of (generations, replicates), on the host.
struct History {
  Array<Statistics, 2> statistics;
  Array<BestAndMean<Details>, 2> details;  ///< Without rows under the reduced rule sets.
};

}  // namespace amorpha::evolve
