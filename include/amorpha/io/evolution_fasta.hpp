#pragma once

// Whole populations as FASTA. docs/populations.md gives the format.

#include <amorpha/evolve/state.hpp>
#include <amorpha/io/output_file.hpp>

namespace amorpha::io {

/// The organisms of one replicate.
struct Organisms {
  std::vector<evolve::Genome> genomes;
  std::vector<std::int32_t> cells;  ///< Each organism's index into `genomes`.
  /// Both are 0 unless the titles' x and y fill a grid. The organisms are then in the order of its
  /// cells, and otherwise in that of the file.
  Index width = 0;
  Index height = 0;
};

/// One population for each replicate that the titles name, in rising order; plain or compressed.
/// @throws FileError; FormatError, with the line, also for genomes of four bases.
[[nodiscard]] std::vector<Organisms> read_fasta(const std::filesystem::path& path);

/// Adds a record for each cell. Those of an only replicate are named as its genealogy's tips are.
/// @throws FileError, Interrupted
void append_fasta(const Executor& exec, OutputFile& file, const evolve::State& state,
                  Index replicate, bool is_only_replicate);

/// Whether a name ends in `.fasta`, `.fa`, `.fas` or `.fna`, before any `.gz` or `.zst`.
[[nodiscard]] bool is_fasta_name(const std::filesystem::path& path);

}  // namespace amorpha::io
