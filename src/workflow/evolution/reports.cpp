#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/evolution_reports.hpp>
#include <cmath>
#include <numeric>

#include "io/whole_file.hpp"
#include "workflow/runner/tables.hpp"
#include "workflow/side_table.hpp"

namespace amorpha::workflow {
namespace {

/// What a function or a member gives for each record.
template <class Cell, class Records, class CellOf>
Table::Column column_of(std::string_view name, const Records& records, CellOf cell_of) {
  std::vector<Cell> cells;
  cells.reserve(records.size());
  for (const auto& record : records) cells.emplace_back(std::invoke(cell_of, record));
  return {std::string(name), std::move(cells)};
}

/// A column for each number in the records.
template <class Record>
void add_numbers(Table& table, std::span<const std::string_view> names,
                 const std::vector<Record>& records) {
  const auto* number = reinterpret_cast<const double*>(records.data());
  for (const std::string_view name : names) {
    table.add(std::string(name),
              View<const double, 1>(number++, {std::ssize(records)}, {sizeof(Record)}));
  }
}

void write_report(const std::filesystem::path& path, const Table& table,
                  const Executor& exec = Executor::cpu(1)) {
  const io::TableFormat format = side_table_format(path);
  io::OutputFile file(path);
  for (const io::Chunk& chunk : format_rows(exec, table, {format, file.compression(), 12}))
    file.append(chunk);
  file.finish(exec);
  file.commit();
}

std::string_view kind_of(const evolve::FixedMutation& fixed) {
  return evolve::mutation_names[static_cast<std::size_t>(fixed.mutation.kind)];
}

/// A word, so that no spreadsheet takes inserted bits for a number.
std::string arguments_of(const evolve::FixedMutation& fixed) {
  const evolve::Mutation& mutation = fixed.mutation;
  std::string text;
  for (int i = 0; i < evolve::argument_counts[static_cast<std::size_t>(mutation.kind)]; ++i) {
    text += concat(i > 0 ? "/" : "", mutation.arguments[i]);
  }
  return mutation.bits.empty() ? text : concat(text, "/", mutation.bits);
}

}  // namespace

void require_table_name(const std::filesystem::path& path) {
  static_cast<void>(side_table_format(path));
}

void write_features(const std::filesystem::path& path, const evolve::Evaluation& evaluation) {
  struct Row {
    const char* kind;
    int strand, position, length;
    double level, m = NAN, w = NAN, h = NAN;
  };
  std::vector<Row> rows;
  rows.reserve(evaluation.rnas.size() + evaluation.proteins.size());
  for (const evolve::Rna& rna : evaluation.rnas) {
    rows.push_back({rna.coding ? "coding_rna" : "non_coding_rna", rna.strand, rna.promoter,
                    rna.length, rna.expression});
  }
  for (const evolve::Protein& gene : evaluation.proteins) {
    rows.push_back({gene.functional ? "functional_gene" : "non_functional_gene", gene.strand,
                    gene.position, 3 * gene.codons, gene.concentration, gene.m, gene.w, gene.h});
  }
  write_report(path, {.name = "features",
                      .columns = {column_of<std::string>("kind", rows, &Row::kind),
                                  column_of<Index>("strand", rows, &Row::strand),
                                  column_of<Index>("position", rows, &Row::position),
                                  column_of<Index>("length", rows, &Row::length),
                                  column_of<double>("level", rows, &Row::level),
                                  column_of<double>("m", rows, &Row::m),
                                  column_of<double>("w", rows, &Row::w),
                                  column_of<double>("h", rows, &Row::h)}});
}

void write_fixed_mutations(const std::filesystem::path& path, const evolve::Lineage& lineage) {
  using Row = evolve::FixedMutation;
  const std::vector<Row>& rows = lineage.mutations;
  write_report(path, {.name = "mutations",
                      .columns = {column_of<Index>("generation", rows, &Row::generation),
                                  column_of<std::string>("kind", rows, kind_of),
                                  column_of<std::string>("arguments", rows, arguments_of),
                                  column_of<Index>("genome_size", rows, &Row::genome_size),
                                  column_of<double>("error_change", rows, &Row::error_change)}});
}

void write_ancestors(const Executor& exec, const std::filesystem::path& path,
                     const evolve::Lineage& lineage) {
  std::vector<Index> generations(lineage.traits.size());
  std::iota(generations.begin(), generations.end(), 0);
  Table table{.name = "ancestors", .columns = {{"generation", generations}}};
  add_numbers(table, evolve::trait_names, lineage.traits);
  add_numbers(table, evolve::detail_names, lineage.details);
  write_report(path, table, exec);
}

void write_robustness(const std::filesystem::path& path, const evolve::Robustness& robustness) {
  std::vector rows{robustness.replication};
  std::vector<std::string> kinds{"replication"};
  for (std::size_t k = 0; k < robustness.by_kind.size(); ++k) {
    rows.push_back(robustness.by_kind[k]);
    kinds.emplace_back(evolve::mutation_names[k]);
  }
  Table table{.name = "robustness", .columns = {{"kind", kinds}}};
  add_numbers(table, evolve::outcome_names, rows);
  write_report(path, table);
}

void write_genome(const std::filesystem::path& path, const evolve::Genome& genome) {
  io::write_whole(Executor::cpu(1), path, genome.digits() + '\n');
}

}  // namespace amorpha::workflow
