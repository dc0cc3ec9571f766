#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/evolution_reports.hpp>
#include <cmath>
#include <deque>
#include <numeric>

#include "io/whole_file.hpp"
#include "workflow/side_table.hpp"

namespace amorpha::workflow {
namespace {

/// A table that owns its columns, each made from a function of the row.
class Report {
 public:
  explicit Report(std::size_t rows) : table_{.rows = static_cast<Index>(rows)} {}

  template <class Cell>
  Report& add(std::string_view name, Cell cell) {
    using Value = decltype(cell(0));
    const Index rows = table_.rows;
    const auto fill = [&](auto& columns) {
      auto& column = columns.emplace_back();
      for (Index row = 0; row < rows; ++row) column.emplace_back(cell(row));
      return column.data();
    };
    io::TableColumn& column = table_.columns.emplace_back(io::TableColumn{std::string(name), {}});
    if constexpr (std::is_floating_point_v<Value>) {
      column.values = View<const double, 1>(fill(reals_), {rows});
    } else if constexpr (std::is_integral_v<Value>) {
      column.values = View<const Index, 1>(fill(integers_), {rows});
    } else {
      codes_.resize(static_cast<std::size_t>(rows));
      std::iota(codes_.begin(), codes_.end(), 0);
      column.values = io::LabelsView{{codes_.data(), {rows}}, {fill(texts_), codes_.size()}};
    }
    return *this;
  }

  /// A column for each number in the records, which it borrows.
  template <class Record>
  Report& add_all(std::span<const std::string_view> names, const std::vector<Record>& records) {
    const auto* number = reinterpret_cast<const double*>(records.data());
    for (const std::string_view name : names) {
      table_.columns.push_back(
          {std::string(name), View<const double, 1>(number++, {table_.rows}, {sizeof(Record)})});
    }
    return *this;
  }

  void write(const std::filesystem::path& path, const Executor& exec = Executor::cpu(1)) const {
    const io::TableFormat format = side_table_format(path);
    io::OutputFile file(path);
    for (const io::Chunk& chunk :
         io::format_table(exec, table_, {format, file.compression(), 12})) {
      file.append(chunk);
    }
    file.finish(exec);
    file.commit();
  }

 private:
  io::Table table_;
  std::deque<std::vector<double>> reals_;
  std::deque<std::vector<Index>> integers_;
  std::deque<std::vector<std::string>> texts_;
  std::vector<std::int32_t> codes_;
};

/// A word, so that no spreadsheet takes inserted bits for a number.
std::string arguments_of(const evolve::Mutation& mutation) {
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
  const auto column = [&](auto member) {
    return [&, member](Index row) { return rows[row].*member; };
  };
  Report(rows.size())
      .add("kind", column(&Row::kind))
      .add("strand", column(&Row::strand))
      .add("position", column(&Row::position))
      .add("length", column(&Row::length))
      .add("level", column(&Row::level))
      .add("m", column(&Row::m))
      .add("w", column(&Row::w))
      .add("h", column(&Row::h))
      .write(path);
}

void write_fixed_mutations(const std::filesystem::path& path, const evolve::Lineage& lineage) {
  const std::vector<evolve::FixedMutation>& fixed = lineage.mutations;
  const auto kind = [&](Index row) { return static_cast<std::size_t>(fixed[row].mutation.kind); };
  Report(fixed.size())
      .add("generation", [&](Index row) { return fixed[row].generation; })
      .add("kind", [&](Index row) { return evolve::mutation_names[kind(row)]; })
      .add("arguments", [&](Index row) { return arguments_of(fixed[row].mutation); })
      .add("genome_size", [&](Index row) { return fixed[row].genome_size; })
      .add("error_change", [&](Index row) { return fixed[row].error_change; })
      .write(path);
}

void write_ancestors(const Executor& exec, const std::filesystem::path& path,
                     const evolve::Lineage& lineage) {
  Report(lineage.traits.size())
      .add("generation", [](Index row) { return row; })
      .add_all(evolve::trait_names, lineage.traits)
      .add_all(evolve::detail_names, lineage.details)
      .write(path, exec);
}

void write_robustness(const std::filesystem::path& path, const evolve::Robustness& robustness) {
  std::vector rows{robustness.replication};
  rows.insert(rows.end(), robustness.by_kind.begin(), robustness.by_kind.end());
  Report(rows.size())
      .add("kind",
           [](Index row) { return row == 0 ? "replication" : evolve::mutation_names[row - 1]; })
      .add_all(evolve::outcome_names, rows)
      .write(path);
}

void write_genome(const std::filesystem::path& path, const evolve::Genome& genome) {
  io::write_whole(Executor::cpu(1), path, genome.digits() + '\n');
}

}  // namespace amorpha::workflow
