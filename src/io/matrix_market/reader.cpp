#include <amorpha/io/matrix_market.hpp>
#include <amorpha/sparse/assembly.hpp>

#include "core/cpu_backend.hpp"
#include "io/line_reader.hpp"
#include "io/matrix_market/entries.hpp"

namespace amorpha::io {
namespace {

sparse::Matrix assemble(const Executor& host, const MarketHeader& header,
                        std::vector<MarketPiece> pieces) {
  std::vector<Index> starts{0};
  for (const MarketPiece& piece : pieces) {
    const Index mirrored = header.is_mirrored() ? piece.below + piece.above : 0;
    starts.push_back(starts.back() + piece.size() + mirrored);
  }
  Array<std::int32_t, 1> rows(host, {starts.back()});
  Array<std::int32_t, 1> columns(host, {starts.back()});
  Array<double, 1> values(host, {starts.back()});
  for_each_chunk(Cpu{host}, std::ssize(pieces), 1, [&](Index which, Index) {
    const MarketPiece piece = std::move(pieces[static_cast<std::size_t>(which)]);
    Index place = starts[static_cast<std::size_t>(which)];
    const auto add = [&](std::int32_t row, std::int32_t column, double value) {
      rows.data()[place] = row;
      columns.data()[place] = column;
      values.data()[place++] = value;
    };
    for (std::size_t k = 0; k < piece.values.size(); ++k) {
      const auto [i, j] = piece.positions[k];
      add(i, j, piece.values[k]);
      if (header.is_mirrored() && i != j) add(j, i, header.mirror(piece.values[k]));
    }
  });
  return sparse::from_triplets(host, {rows.view(), columns.view(), values.view()}, header.shape)
      .matrix;
}

/// An array file goes down each column in turn.
struct Cursor {
  Index row;
  Index column;

  void advance(const MarketHeader& header, Index steps) {
    row += steps;
    while (row >= header.shape.rows && column + 1 < header.shape.columns) {
      row += header.first_row(++column) - header.shape.rows;
    }
  }
};

Array<double, 2> fill_dense(const Executor& host, const MarketHeader& header,
                            const std::vector<MarketPiece>& pieces) {
  Array<double, 2> matrix(host, {header.shape.rows, header.shape.columns});
  if (matrix.empty()) return matrix;
  for (Index k = 0; header.is_skew() && k < header.shape.rows; ++k) matrix(k, k) = 0.0;
  std::vector<Cursor> starts{{header.first_row(0), 0}};
  for (const MarketPiece& piece : pieces) {
    starts.push_back(starts.back());
    starts.back().advance(header, piece.size());
  }
  for_each_chunk(Cpu{host}, std::ssize(pieces), 1, [&](Index which, Index) {
    Cursor at = starts[static_cast<std::size_t>(which)];
    for (const double value : pieces[static_cast<std::size_t>(which)].values) {
      matrix(at.row, at.column) = value;
      if (header.is_mirrored()) matrix(at.column, at.row) = header.mirror(value);
      at.advance(header, 1);
    }
  });
  return matrix;
}

}  // namespace

MarketMatrix read_matrix_market(const Executor& exec, const std::filesystem::path& path) {
  const Executor host = exec.host();
  LineReader reader(path);
  const MarketHeader header = read_market_header(reader);
  std::vector<MarketPiece> pieces = read_market_entries(host, reader, header);
  if (header.is_dense) {
    Array<double, 2> matrix = fill_dense(host, header, pieces);
    return exec.is_cuda() ? to_device(exec, matrix.view()) : std::move(matrix);
  }
  sparse::Matrix matrix = assemble(host, header, std::move(pieces));
  return exec.is_cuda() ? sparse::to_device(exec, matrix) : std::move(matrix);
}

}  // namespace amorpha::io
