#include <algorithm>
#include <amorpha/sparse/algebra.hpp>
#include <amorpha/sparse/assembly.hpp>
#include <cmath>
#include <iomanip>
#include <locale>
#include <sstream>
#include <vector>

#include "sparse/csr.hpp"

namespace amorpha::sparse {
namespace {

template <class Variant>
Index size_of(const Variant& arrays) {
  return std::visit([](const auto& array) { return array.size(); }, arrays);
}

template <class Variant>
Device device_of(const Variant& arrays) {
  return std::visit([](const auto& array) { return array.device(); }, arrays);
}

StoredValues kept_values(Values values) {
  return std::visit([](auto& array) { return StoredValues(Storage(std::move(array))); }, values);
}

/// Such as "2" or "2-0.5i".
template <class T>
std::string number_text(const Executor& exec, const T* number, int parts) {
  if (parts == 1) return concat(fetch(exec, number));
  const T imaginary = fetch(exec, number + 1);
  return concat(fetch(exec, number), std::signbit(imaginary) ? "" : "+", imaginary, "i");
}

/// `owner` is `exec` or its host.
Matrix copy_to(const Executor& exec, const Executor& owner, const Matrix& a) {
  const auto copy = [&](auto view) { return amorpha::detail::copy_packed(exec, owner, view); };
  return with_csr(a, [&]<class T, class I>(Csr<T, I>) {
    return Matrix(
        make_pattern(owner, a.pattern()->shape, copy(a.offsets<I>()), copy(a.columns<I>())),
        a.block(), copy(a.values<T>()), a.is_complex());
  });
}

/// With a dot where nothing is stored.
template <class T, class I>
void print_grid(std::ostream& out, const Executor& host, Csr<T, I> a, Shape shape, int parts) {
  std::vector<std::string> cells;
  std::size_t widest = 0;
  for (Index k = 0; k < shape.rows * shape.columns; ++k) {
    const Index place = a.find(k / shape.columns, k % shape.columns * parts);
    cells.push_back(place < 0 ? "." : number_text(host, a.values + place, parts));
    widest = std::max(widest, cells.back().size());
  }
  for (Index k = 0; k < std::ssize(cells); ++k) {
    out << (k % shape.columns == 0 ? "\n" : "") << std::setw(static_cast<int>(widest) + 2)
        << cells[static_cast<std::size_t>(k)];
  }
}

/// Fetches only what it prints.
template <class T, class I>
void print_first(std::ostream& out, const Executor& exec, Csr<T, I> a, Index stored, int parts) {
  constexpr Index most_listed = 10;
  for (Index place = 0; place < std::min(stored, most_listed) * parts; place += parts) {
    const Index entry = place / a.area();
    Index row = 0;  // The last that starts at or before the entry.
    for (Index past = a.rows.count; past - row > 1;) {
      const Index middle = row + (past - row) / 2;
      (fetch(exec, a.rows.offsets + middle) <= entry ? row : past) = middle;
    }
    out << "\n  (" << row * a.height + place % a.area() / a.width << ", "
        << (Index{fetch(exec, a.rows.columns + entry)} * a.width + place % a.width) / parts << ")  "
        << number_text(exec, a.values + place, parts);
  }
  if (stored > most_listed) out << "\n  and " << stored - most_listed << " more";
}

}  // namespace

Matrix::Matrix(std::shared_ptr<const Pattern> pattern, Shape block, Values values, bool is_complex)
    : Matrix(std::move(pattern), block, kept_values(std::move(values)), is_complex) {}

Matrix::Matrix(std::shared_ptr<const Pattern> pattern, Shape block, StoredValues values,
               bool is_complex)
    : pattern_(std::move(pattern)),
      block_(block),
      values_(std::move(values)),
      is_complex_(is_complex) {
  require(pattern_ != nullptr, "Matrix: there is no pattern");
  require(std::min(block.rows, block.columns) > 0 &&
              std::max(block.rows, block.columns) <= max_block_side / parts(),
          "Matrix: a ", is_complex ? "complex " : "", "block must have 1 to ",
          max_block_side / parts(), " rows and columns");
  require(size_of(values_) == stored() * parts(), "Matrix: the pattern needs ", stored() * parts(),
          " values, but there are ", size_of(values_));
  require(stored() == 0 || device_of(values_) == device(),
          "Matrix: the pattern and the values are on different devices");
}

Shape Matrix::shape() const {
  return {pattern_->shape.rows * block_.rows, pattern_->shape.columns * block_.columns};
}

Index Matrix::entries() const { return size_of(pattern_->columns); }

Device Matrix::device() const { return device_of(pattern_->offsets); }

bool Matrix::is_borrowed() const {
  return std::visit([](const auto& values) { return values.is_borrowed(); }, values_);
}

Matrix Matrix::paired() && {
  require(!is_complex_ && block_.columns % 2 == 0,
          "Matrix: only real blocks of an even width can be paired");
  return {pattern_, {block_.rows, block_.columns / 2}, std::move(values_), true};
}

void Matrix::detach_from_stream() {
  std::visit([](auto& values) { values.detach_from_stream(); }, values_);
}

Matrix to_device(const Executor& exec, const Matrix& a) { return copy_to(exec, exec, a); }

Matrix to_host(const Executor& exec, const Matrix& a) { return copy_to(exec, exec.host(), a); }

std::string describe(const Matrix& a) {
  const bool is_single = a.precision() == Precision::float32;
  const char* real_name = is_single ? "float32" : "float64";
  const char* complex_name = is_single ? "complex64" : "complex128";
  return concat(shape_text(a.shape()), " sparse matrix of ",
                a.is_complex() ? complex_name : real_name,
                a.has_blocks() ? " in " + shape_text(a.block()) + " blocks" : "", ", ", a.stored(),
                " stored, on ", a.device().name());
}

std::string to_string(const Executor& exec, const Matrix& a) {
  constexpr Index largest_grid = 12;
  check_device(exec, a, "to_string");
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << describe(a);
  if (a.shape().rows <= largest_grid && a.shape().columns <= largest_grid) {
    with_csr(to_host(exec, a),
             [&](auto csr) { print_grid(out, exec.host(), csr, a.shape(), a.parts()); });
  } else {
    with_csr(a, [&](auto csr) { print_first(out, exec, csr, a.stored(), a.parts()); });
  }
  return out.str();
}

}  // namespace amorpha::sparse
