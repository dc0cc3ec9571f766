#pragma once

// The Matrix Market exchange format, plain or compressed.

#include <amorpha/sparse/matrix.hpp>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>

namespace amorpha::io {

/// A file that is read may have this many rows, and as many columns.
inline constexpr Index max_market_side = (Index{1} << 31) - 1;

/// A coordinate file may have this many more rows than entries, as even an empty row takes memory.
inline constexpr Index max_market_spare_rows = Index{1} << 28;

/// The kind of number that a file's banner declares.
enum class MarketField : std::uint8_t {
  real,
  integer,
  pattern,  ///< Every stored number is 1.
  complex,
};

/// The symmetry that a file's banner declares.
enum class MarketSymmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

/// Sparse from a coordinate file, and dense from an array file.
using MarketMatrix = std::variant<sparse::Matrix, Array<double, 2>, Array<std::complex<double>, 2>>;

/// Reads a whole matrix of float64 or complex128 onto the executor's device, with both triangles of
/// a symmetric one. Repeated entries are summed in the file's order, and explicit zeros stay.
/// Memory is taken as entries are found, not as the header claims.
///
/// @throws FormatError with `path:line` and the cause, or FileError.
[[nodiscard]] MarketMatrix read_matrix_market(const Executor& exec,
                                              const std::filesystem::path& path);

/// What a written file's banner and comment say.
struct MarketOptions {
  MarketSymmetry symmetry = MarketSymmetry::general;  ///< The others write the lower triangle.
  std::optional<MarketField> field = std::nullopt;    ///< Real or complex, as the matrix is.
  std::string comment = {};                           ///< May have several lines.
};

/// Writes a coordinate file whose numbers read back exactly, compressed if the name ends with `.gz`
/// or `.zst`. It appears only when whole. The matrix is on the host or the executor's device.
///
/// @throws InvalidArgument, naming an entry, if the matrix lacks the symmetry or field; FileError.
void write_matrix_market(const Executor& exec, const std::filesystem::path& path,
                         const sparse::Matrix& matrix, const MarketOptions& options = {});

/// Writes a dense matrix as an array file, in the same way. A view on a GPU must be packed.
void write_matrix_market(const Executor& exec, const std::filesystem::path& path,
                         View<const double, 2> matrix, const MarketOptions& options = {});
void write_matrix_market(const Executor& exec, const std::filesystem::path& path,
                         View<const std::complex<double>, 2> matrix,
                         const MarketOptions& options = {});

}  // namespace amorpha::io
