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

using Number = std::complex<double>;

/// The number whose parts start here.
Number number_at(const double* parts, bool is_complex) {
  return {parts[0], is_complex ? parts[1] : 0.0};
}

/// A sparse matrix's stored numbers in the order of the file, row by row.
template <class I>
struct SparseNumbers {
  View<const I, 1> offsets;
  View<const I, 1> columns;
  const double* parts;
  bool is_complex;

  [[nodiscard]] Index size() const { return columns.size(); }
  [[nodiscard]] Number value(Index k) const {
    return number_at(parts + (is_complex ? 2 * k : k), is_complex);
  }

  [[nodiscard]] Number at(Index row, Index column) const {
    const I* end = columns.data() + offsets(row + 1);
    const I* found = std::lower_bound(columns.data() + offsets(row), end, column);
    return found != end && *found == column ? value(found - columns.data()) : 0.0;
  }

  template <class Visit>
  void visit(Index begin, Index end, Visit visit_one) const {
    const I* first = offsets.data();
    Index row = std::upper_bound(first, first + offsets.size(), begin) - first - 1;
    for (Index k = begin; k < end; ++k) {
      while (k >= offsets(row + 1)) ++row;
      visit_one(row, Index{columns(k)}, value(k));
    }
  }
};

/// The same for a dense matrix, column by column.
struct DenseNumbers {
  View<const double, 2> values;  ///< The real parts.
  bool is_complex;

  [[nodiscard]] Index size() const { return values.size(); }
  [[nodiscard]] Number at(Index row, Index column) const {
    return number_at(&values(row, column), is_complex);
  }

  template <class Visit>
  void visit(Index begin, Index end, Visit visit_one) const {
    const Index rows = values.extent(0);
    for (Index k = begin; k < end; ++k) visit_one(k % rows, k / rows, at(k % rows, k / rows));
  }
};

std::string entry_text(Index row, Index column, Number value) {
  std::string text = concat("entry (", row, ", ", column, ") is ", format_real(value.real(), 0));
  if (value.imag() == 0.0) return text;
  return concat(text, value.imag() < 0.0 ? "" : "+", format_real(value.imag(), 0), "i");
}

bool is_same_or_nan(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

[[noreturn]] void refuse(std::string_view lacking, const std::string& evidence) {
  throw InvalidArgument(concat("write_matrix_market: the matrix is not ", lacking, ": ", evidence));
}

/// Checks the field and the symmetry, and counts the entries that the file will have.
template <class Numbers>
Index count_checked(const Executor& host, const MarketHeader& header, const Numbers& numbers) {
  const bool takes_any =
      header.is_complex() || (header.field == MarketField::real && !numbers.is_complex);
  if (takes_any && !header.is_mirrored()) return numbers.size();
  std::atomic<Index> total = 0;
  for_each_chunk(Cpu{host}, numbers.size(), chunk_size, [&](Index begin, Index end) {
    Index count = 0;
    numbers.visit(begin, end, [&](Index i, Index j, Number value) {
      count += i >= header.first_row(j) ? 1 : 0;
      if (!header.is_complex() && value.imag() != 0.0) refuse("real", entry_text(i, j, value));
      const double real = value.real();
      if (header.field == MarketField::pattern && value != 1.0) {
        refuse("a pattern of ones", entry_text(i, j, value));
      }
      if (header.field == MarketField::integer &&
          (real != std::trunc(real) || real < -0x1p63 || real >= 0x1p63)) {
        refuse("one of 64-bit integers", entry_text(i, j, value));
      }
      if (!header.is_mirrored()) return;
      if (i == j) {
        if (header.is_skew() && value != 0.0) refuse("skew-symmetric", entry_text(i, j, value));
        if (header.is_hermitian() && value.imag() != 0.0)
          refuse("hermitian", entry_text(i, j, value));
        return;
      }
      const Number other = numbers.at(j, i);
      const Number expected = header.mirror(value);
      if (!is_same_or_nan(other.real(), expected.real()) ||
          !is_same_or_nan(other.imag(), expected.imag())) {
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
  scratch.resize(chunk_size * 4 * (number_room + 1));
  char* out = scratch.data();
  const auto end_word = [&](char* past) {
    *past = ' ';
    out = past + 1;
  };
  numbers.visit(begin, end, [&](Index row, Index column, Number value) {
    if (row < header.first_row(column)) return;
    if (!header.is_dense) {
      end_word(print_integer(out, row + 1));
      end_word(print_integer(out, column + 1));
    }
    if (header.field == MarketField::real || header.is_complex())
      end_word(print_real(out, value.real(), 0));
    if (header.is_complex()) end_word(print_real(out, value.imag(), 0));
    if (header.field == MarketField::integer) {
      end_word(print_integer(out, static_cast<std::int64_t>(value.real())));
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

MarketHeader header_for(bool is_dense, bool is_complex, sparse::Shape shape,
                        const MarketOptions& options) {
  // The format has hermitian files only of complex numbers.
  const bool needs_complex = is_complex || options.symmetry == MarketSymmetry::hermitian;
  const MarketHeader header{
      .is_dense = is_dense,
      .field = options.field.value_or(needs_complex ? MarketField::complex : MarketField::real),
      .symmetry = options.symmetry,
      .shape = shape};
  if (header.is_mirrored() && shape.rows != shape.columns) {
    refuse(name_of(header.symmetry), concat("it is ", shape.rows, " × ", shape.columns));
  }
  require(!header.is_hermitian() || header.is_complex(),
          "write_matrix_market: a hermitian file needs the complex field");
  require(!is_dense || header.field != MarketField::pattern,
          "write_matrix_market: the pattern field needs a sparse matrix");
  return header;
}

template <class I>
SparseNumbers<I> numbers_of(const sparse::Matrix& matrix) {
  return {matrix.offsets<I>(), matrix.columns<I>(), matrix.values<double>().data(),
          matrix.is_complex()};
}

template <class T>
void write_dense(const Executor& exec, const std::filesystem::path& path, View<const T, 2> matrix,
                 const MarketOptions& options) {
  constexpr bool is_complex = std::is_same_v<T, Number>;
  const MarketHeader header =
      header_for(true, is_complex, {matrix.extent(0), matrix.extent(1)}, options);
  Array<T, 2> copy;
  if (matrix.device().is_cuda()) {
    copy = to_host(exec, matrix);
    matrix = copy.view();
  }
  const View<const double, 2> real_parts(reinterpret_cast<const double*>(matrix.data()),
                                         matrix.shape(), matrix.strides());
  write(exec.host(), path, header, options.comment, DenseNumbers{real_parts, is_complex});
}

}  // namespace

void write_matrix_market(const Executor& exec, const std::filesystem::path& path,
                         const sparse::Matrix& matrix, const MarketOptions& options) {
  const MarketHeader header = header_for(false, matrix.is_complex(), matrix.shape(), options);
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
  write_dense(exec, path, matrix, options);
}

void write_matrix_market(const Executor& exec, const std::filesystem::path& path,
                         View<const std::complex<double>, 2> matrix, const MarketOptions& options) {
  write_dense(exec, path, matrix, options);
}

}  // namespace amorpha::io
