#pragma once

// The tables of docs/evolution.md, lineages.md and genealogies.md. Each file is CSV or, if its name
// ends in `.txt`, separated by spaces; "-" is standard output. All throw FileError, and
// InvalidArgument for another name.

#include <amorpha/evolve/evaluate.hpp>
#include <amorpha/evolve/genealogy.hpp>
#include <amorpha/evolve/lineage.hpp>
#include <amorpha/evolve/robustness.hpp>
#include <filesystem>

namespace amorpha::workflow {

/// A row for each RNA, and then for each gene.
void write_features(const std::filesystem::path& path, const evolve::Evaluation& evaluation);
/// A row for each mutation on a line of descent.
void write_fixed_mutations(const std::filesystem::path& path, const evolve::Lineage& lineage);
/// A row for each of a lineage's `generations`, with the ancestor's traits.
void write_ancestors(const Executor& exec, const std::filesystem::path& path,
                     const evolve::Lineage& lineage);
/// The outcomes of replication and of each kind of mutation, for one genome or along a lineage.
void write_robustness(const std::filesystem::path& path, const evolve::Robustness& robustness);
void write_robustness(const std::filesystem::path& path,
                      const evolve::LineageRobustness& robustness);
/// A row for each ancestor at which lines meet.
void write_coalescences(const std::filesystem::path& path, const evolve::Genealogy& genealogy);

/// The tree in Newick format, under any name.
void write_newick(const std::filesystem::path& path, const evolve::Genealogy& genealogy);

/// One line of digits, under any name.
void write_genome(const std::filesystem::path& path, const evolve::Genome& genome);

/// Checks a file's name before the work that fills it.
/// @throws InvalidArgument unless it can name one of these tables.
void require_table_name(const std::filesystem::path& path);

}  // namespace amorpha::workflow
