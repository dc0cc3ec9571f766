#pragma once

// GSD's file layer, versions 1 and 2: named arrays ("chunks"), listed by frame in an index.

#include <amorpha/core/array.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "io/file.hpp"
#include "io/gsd_layout.hpp"

namespace amorpha::io {

class GsdFile {
 public:
  /// @throws FormatError, or CutOff if the header or the index is not whole.
  explicit GsdFile(const std::filesystem::path& path);

  [[nodiscard]] static bool has_magic(std::string_view start);
  [[nodiscard]] const std::string& schema() const { return schema_; }
  /// Whether amorpha wrote it.
  [[nodiscard]] bool is_own() const { return is_own_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t frames() const { return frames_; }
  /// Whether any frame has a chunk of this name.
  [[nodiscard]] bool has_name(std::string_view name) const;
  /// "path: frame K", for messages.
  [[nodiscard]] std::string place(std::uint64_t frame) const;

  /// A frame's chunks by name.
  /// @throws CutOff if one lies past the end of the file.
  [[nodiscard]] std::map<std::string, GsdChunk> chunks(std::uint64_t frame) const;

  /// All of a chunk's values, row by row, converted to T: double, std::int64_t or std::int32_t.
  /// `values` has room for them. Returns whether all lie in [least, most], which NaN does not.
  template <class T>
  bool read(const Executor& exec, const GsdChunk& chunk, T* values, T least = {},
            T most = {}) const;

  /// As read(), with component k going to `columns[k]` unless that is null.
  template <class T>
  void read_columns(const Executor& exec, const GsdChunk& chunk, std::span<T* const> columns) const;

  /// A chunk's bytes as stored, from `offset` on.
  void read_bytes(const GsdChunk& chunk, Index offset, std::span<char> bytes) const;

 private:
  [[nodiscard]] GsdChunk entry(std::uint64_t position) const;
  /// Calls `visit(stored, begin, end)` with the values of a few rows at a time, on all threads.
  template <class T, class Visit>
  void for_each_block(const Executor& exec, const GsdChunk& chunk, const Visit& visit) const;
  template <class Fault = FormatError>
  [[noreturn]] void refuse(std::string_view cause) const {
    throw Fault(concat(file_.name().string(), ": cannot read this GSD file: ", cause));
  }

  File file_;
  std::uint64_t size_;
  std::string schema_;
  bool is_own_ = false;
  std::vector<std::string> names_;
  std::uint64_t index_location_ = 0;
  std::uint64_t entries_ = 0;
  std::uint64_t frames_ = 0;
};

}  // namespace amorpha::io
