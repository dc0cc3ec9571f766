#include <algorithm>
#include <amorpha/io/matrix_market.hpp>
#include <amorpha/io/output_file.hpp>
#include <amorpha/io/table_writer.hpp>
#include <amorpha/sparse/algebra.hpp>
#include <atomic>
#include <cmath>
#include <optional>

#include "core/cpu_backend.hpp"
#include "io/matrix_market/header.hpp"
#include "io/number_format.hpp"

namespace amorpha::io {
namespace {

/// Numbers in a chunk. It is fixed, as compressed bytes depend on where chunks end.
constexpr Index chunk_size = 8192;

/// A sparse matrix's stored numbers in the order of the file, row by row.
template <class I>
struct SparseNumbers {
  View<const I, 1> offsets;
  View<const I, 1> columns;
  View<const double, 1> values;

  [[nodiscard]] Index size() const { return values.size(); }

  [[nodiscard]] double at(Index row, Index column) const {
    const I* end = columns.data() + offsets(row + 1);
    const I* found = std::lower_bound(columns.data() + offsets(row), end, column);
    return found != end && *found == column ? values(found - columns.data()) : 0.0;
  }

  template <class Visit>
  void visit(Index begin, Index end, Visit visit_one) const {
    const I* first = offsets.data();
    Index row = std::upper_bound(first, first + offsets.size(), begin) - first - 1;
    for (Index k = begin; k < end; ++k) {
      while (k >= offsets(row + 1)) ++row;
      visit_one(row, Index{columns(k)}, values(k));
    }
  }
};

/// The same for a dense matrix, column by column.
struct DenseNumbers {
  View<const double, 2> values;

  [[nodiscard]] Index size() const { return values.size(); }
  [[nodiscard]] double at(Index row, Index column) const { return values(row, column); }

  template <class Visit>
  void visit(Index begin, Index end, Visit visit_one) const {
    const Index rows = values.extent(0);
    for (Index k = begin; k < end; ++k) visit_one(k % rows, k / rows, values(k % rows, k / rows));
  }
};

std::string entry_text(Index row, Index column, double value) {
  return concat("entry (", row, ", ", column, ") is ", format_real(value, 0));
}

[[noreturn]] void refuse(std::string_view lacking, const std::string& evidence) {
  throw InvalidArgument(concat("write_matrix_market: the matrix is not ", lacking, ": ", evidence));
}

/// Checks the field and the symmetry, and counts the entries that the file will have.
template <class Numbers>
Index count_checked(const Executor& host, const MarketHeader& header, const Numbers& numbers) {
  if (header.field == MarketField::real && !header.is_mirrored()) return numbers.size();
  std::atomic<Index> total = 0;
  for_each_chunk(Cpu{host}, numbers.size(), chunk_size, [&](Index begin, Index end) {
    Index count = 0;
    numbers.visit(begin, end, [&](Index i, Index j, double value) {
      count += i >= header.first_row(j) ? 1 : 0;
      if (header.field == MarketField::pattern && value != 1.0) {
        refuse("a pattern of ones", entry_text(i, j, value));
      }
      if (header.field == MarketField::integer &&
          (value != std::trunc(value) || value < -0x1p63 || value >= 0x1p63)) {
        refuse("one of 64-bit integers", entry_text(i, j, value));
      }
      if (!header.is_mirrored()) return;
      if (i == j) {
        if (header.is_skew() && value != 0.0) refuse("skew-symmetric", entry_text(i, j, value));
        return;
      }
      const double other = numbers.at(j, i);
      if (other != header.mirror(value) && !(std::isnan(other) && std::isnan(value))) {
        refuse(name_of(header.symmetry),
               entry_text(i, j, value) + ", but " + entry_text(j, i, other));
      }
    });
    total += count;
  });
  return total;
}

template <class Numbers>
std::string print_entries(const MarketHeader& header, const Numbers& numbers, Index begin,
                          Index end) {
  thread_local std::vector<char> scratch;  // NOLINT(*-exit-time-destructors)
  scratch.resize(chunk_size * 3 * (number_room + 1));
  char* out = scratch.data();
  const auto end_word = [&](char* past) {
    *past = ' ';
    out = past + 1;
  };
  numbers.visit(begin, end, [&](Index row, Index column, double value) {
    if (row < header.first_row(column)) return;
    if (!header.is_dense) {
      end_word(print_integer(out, row + 1));
      end_word(print_integer(out, column + 1));
    }
    if (header.field == MarketField::real) end_word(print_real(out, value, 0));
    if (header.field == MarketField::integer) {
      end_word(print_integer(out, static_cast<std::int64_t>(value)));
    }
    out[-1] = '\n';
  });
  return {scratch.data(), out};
}

template <class Numbers>
void write(const Executor& host, const std::filesystem::path& path, const MarketHeader& header,
           std::string_view comment, const Numbers& numbers) {
  MarketHeader counted = header;
  counted.entries = count_checked(host, header, numbers);
  std::string text = market_header_text(counted, comment);
  OutputFile file(path);
  const Compression compression = file.compression();
  std::vector<Chunk> ready{make_chunk(std::move(text), compression)};

  // One thread writes a batch while the others print the next.
  const Index chunks = (numbers.size() + chunk_size - 1) / chunk_size;
  const Index batch = Index{16} * host.threads();
  for (Index first = 0; !ready.empty(); first += batch) {
    std::vector<Chunk> next(static_cast<std::size_t>(std::clamp<Index>(chunks - first, 0, batch)));
    for_each_chunk(Cpu{host}, std::ssize(next) + 1, 1, [&](Index task, Index) {
      if (task == 0) {
        for (const Chunk& chunk : ready) file.append(chunk);
        return;
      }
      const Index begin = (first + task - 1) * chunk_size;
      const Index end = std::min(begin + chunk_size, numbers.size());
      next[static_cast<std::size_t>(task - 1)] =
          make_chunk(print_entries(header, numbers, begin, end), compression);
    });
    ready = std::move(next);
  }
  file.finish(host);
  file.commit();
}

MarketHeader header_for(bool is_dense, sparse::Shape shape, const MarketOptions& options) {
  const MarketHeader header{
      .is_dense = is_dense, .field = options.field, .symmetry = options.symmetry, .shape = shape};
  if (header.is_mirrored() && shape.rows != shape.columns) {
    refuse(name_of(header.symmetry), concat("it is ", shape.rows, " × ", shape.columns));
  }
  require(!is_dense || header.field != MarketField::pattern,
          "write_matrix_market: the pattern field needs a sparse matrix");
  return header;
}

template <class I>
SparseNumbers<I> numbers_of(const sparse::Matrix& matrix) {
  return {matrix.offsets<I>(), matrix.columns<I>(), matrix.values<double>()};
}

}  // namespace

void write_matrix_market(const Executor& exec, const std::filesystem::path& path,
                         const sparse::Matrix& matrix, const MarketOptions& options) {
  const MarketHeader header = header_for(false, matrix.shape(), options);
  const Executor host = exec.host();
  std::optional<sparse::Matrix> copy;
  const auto plain = [&]() -> const sparse::Matrix& { return copy ? *copy : matrix; };
  if (matrix.device().is_cuda()) copy = sparse::to_host(exec, matrix);
  if (matrix.has_blocks()) copy = sparse::without_blocks(host, plain());
  // The shortest text for a float32 would read back as another float64.
  if (matrix.precision() != sparse::Precision::float64) {
    copy = sparse::with_precision(host, plain(), sparse::Precision::float64);
  }
  if (plain().has_wide_indices()) {
    write(host, path, header, options.comment, numbers_of<std::int64_t>(plain()));
  } else {
    write(host, path, header, options.comment, numbers_of<std::int32_t>(plain()));
  }
}

void write_matrix_market(const Executor& exec, const std::filesystem::path& path,
                         View<const double, 2> matrix, const MarketOptions& options) {
  const MarketHeader header = header_for(true, {matrix.extent(0), matrix.extent(1)}, options);
  Array<double, 2> copy;
  if (matrix.device().is_cuda()) {
    copy = to_host(exec, matrix);
    matrix = copy.view();
  }
  write(exec.host(), path, header, options.comment, DenseNumbers{matrix});
}

}  // namespace amorpha::io
