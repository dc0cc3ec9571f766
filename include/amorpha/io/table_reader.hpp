#pragma once

#include <amorpha/io/snapshot.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace amorpha::io {

/// Reads columns of a table that has a header, such as any `.csv` or `.txt` result, plain or
/// compressed. The grammar is that of a table of particles, but needs no x and y and allows many
/// frames. Memory goes only to the columns and rows asked for. One thread may use it at a time.
class TableReader {
 public:
  /// Opens the file and reads its header.
  /// @throws FileError, or FormatError if there is no header or no row.
  TableReader(const Executor& exec, const std::filesystem::path& path);
  TableReader(TableReader&&) noexcept;
  TableReader& operator=(TableReader&&) noexcept;
  ~TableReader();

  /// The names of the columns, in the file's order.
  [[nodiscard]] const std::vector<std::string>& names() const;

  /// The values of the column `frame`, each once. The first call goes through the file.
  /// @throws FormatError if one is not an integer, or they fall.
  [[nodiscard]] std::vector<std::int64_t> frames(const Executor& exec);

  /// These columns, of all rows or of one of frames(), as float64 on the host. The column named
  /// `may_be_text` comes as Labels if it holds anything but numbers.
  ///
  /// @throws InvalidArgument for a missing column or frame; FormatError, with the line, for a row
  ///   that does not fit the header or a cell that is not a number.
  [[nodiscard]] std::vector<Column> read(
      const Executor& exec, const std::vector<std::string>& columns,
      std::optional<std::int64_t> frame = std::nullopt,
      const std::optional<std::string>& may_be_text = std::nullopt);

 private:
  class Source;
  std::unique_ptr<Source> source_;
};

}  // namespace amorpha::io
