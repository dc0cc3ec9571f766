#include <amorpha/io/matrix_market.hpp>
#include <amorpha/sparse/assembly.hpp>

#include "core/cpu_backend.hpp"
#include "io/line_reader.hpp"
#include "io/matrix_market/entries.hpp"

namespace amorpha::io {
namespace {

template <class T>
T value_of(const MarketPiece& piece, std::size_t k) {
  if constexpr (std::is_same_v<T, double>) {
    return piece.values[k];
  } else {
    return {piece.values[k], piece.imaginary_parts[k]};
  }
}

template <class T>
sparse::Matrix assemble(const Executor& host, const MarketHeader& header,
                        std::vector<MarketPiece> pieces) {
  std::vector<Index> starts{0};
  for (const MarketPiece& piece : pieces) {
    const Index mirrored = header.is_mirrored() ? piece.below + piece.above : 0;
    starts.push_back(starts.back() + piece.size() + mirrored);
  }
  Array<std::int32_t, 1> rows(host, {starts.back()});
  Array<std::int32_t, 1> columns(host, {starts.back()});
  Array<T, 1> values(host, {starts.back()});
  for_each_chunk(Cpu{host}, std::ssize(pieces), 1, [&](Index which, Index) {
    const MarketPiece piece = std::move(pieces[static_cast<std::size_t>(which)]);
    Index place = starts[static_cast<std::size_t>(which)];
    const auto add = [&](std::int32_t row, std::int32_t column, T value) {
      rows.data()[place] = row;
      columns.data()[place] = column;
      values.data()[place++] = value;
    };
    for (std::size_t k = 0; k < piece.values.size(); ++k) {
      const auto [i, j] = piece.positions[k];
      const T value = value_of<T>(piece, k);
      add(i, j, value);
      if (header.is_mirrored() && i != j) add(j, i, header.mirror(value));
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

template <class T>
Array<T, 2> fill_dense(const Executor& host, const MarketHeader& header,
                       const std::vector<MarketPiece>& pieces, const std::string& path) {
  Array<T, 2> matrix(host, {header.shape.rows, header.shape.columns});
  if (matrix.empty()) return matrix;
  for (Index k = 0; header.is_skew() && k < header.shape.rows; ++k) matrix(k, k) = 0.0;
  std::vector<Cursor> starts{{header.first_row(0), 0}};
  for (const MarketPiece& piece : pieces) {
    starts.push_back(starts.back());
    starts.back().advance(header, piece.size());
  }
  for_each_chunk(Cpu{host}, std::ssize(pieces), 1, [&](Index which, Index) {
    Cursor at = starts[static_cast<std::size_t>(which)];
    const MarketPiece& piece = pieces[static_cast<std::size_t>(which)];
    for (std::size_t k = 0; k < piece.values.size(); ++k) {
      const T value = value_of<T>(piece, k);
      if (header.is_hermitian() && at.row == at.column && std::imag(value) != 0.0) {
        throw FormatError(concat(path, ":", piece.line_of(static_cast<Index>(k)),
                                 ": the imaginary part is ", std::imag(value),
                                 ", but a hermitian matrix has a real diagonal"));
      }
      if (header.is_mirrored()) matrix(at.column, at.row) = header.mirror(value);
      matrix(at.row, at.column) = value;
      at.advance(header, 1);
    }
  });
  return matrix;
}

template <class T>
MarketMatrix read_numbers(const Executor& exec, LineReader& reader, const MarketHeader& header) {
  const Executor host = exec.host();
  std::vector<MarketPiece> pieces = read_market_entries(host, reader, header);
  if (header.is_dense) {
    Array<T, 2> matrix = fill_dense<T>(host, header, pieces, reader.path());
    return exec.is_cuda() ? to_device(exec, matrix.view()) : std::move(matrix);
  }
  sparse::Matrix matrix = assemble<T>(host, header, std::move(pieces));
  return exec.is_cuda() ? sparse::to_device(exec, matrix) : std::move(matrix);
}

}  // namespace

MarketMatrix read_matrix_market(const Executor& exec, const std::filesystem::path& path) {
  LineReader reader(path);
  const MarketHeader header = read_market_header(reader);
  return header.is_complex() ? read_numbers<std::complex<double>>(exec, reader, header)
                             : read_numbers<double>(exec, reader, header);
}

}  // namespace amorpha::io
