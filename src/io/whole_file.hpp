#pragma once

// Files that are small enough to be read or written in one piece.

#include <amorpha/core/config.hpp>
#include <amorpha/core/error.hpp>
#include <amorpha/io/input_file.hpp>
#include <amorpha/io/output_file.hpp>

namespace amorpha::io {

/// A file's text, decompressed. @throws FormatError if it has over `most` bytes.
inline std::string whole_text(const std::filesystem::path& path, std::size_t most,
                              std::string_view kind) {
  const ReadBytes read = open_input(path);
  std::string text;
  for (std::string block(1 << 16, '\0'); const std::size_t count = read(block);) {
    text.append(block, 0, count);
    if (text.size() > most) {
      throw FormatError(
          concat(path.string(), ": the file has over ", most, " bytes, too many for ", kind));
    }
  }
  return text;
}

/// Compressed as the name says.
inline void write_whole(const Executor& exec, OutputFile file, std::string text) {
  file.append(make_chunk(std::move(text), file.compression()));
  file.finish(exec);
  file.commit();
}

inline void write_whole(const Executor& exec, const std::filesystem::path& path, std::string text) {
  write_whole(exec, OutputFile(path), std::move(text));
}

/// Calls `visit(number, line)` on each line, without a byte order mark.
template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (Index number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    visit(number, text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
}

}  // namespace amorpha::io
