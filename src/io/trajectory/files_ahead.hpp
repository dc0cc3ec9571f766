#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "io/byte_stream.hpp"

namespace amorpha::io {

/// Opens the files of a series, and has threads decompress each, and the next few, side by side.
class FilesAhead {
 public:
  /// With one thread, it only opens the file. The next ones lie as far apart as the last two did.
  [[nodiscard]] ByteStream open(const std::vector<std::filesystem::path>& files, std::size_t file,
                                int threads);

 private:
  std::map<std::size_t, ByteStream> started_;
  std::optional<std::size_t> last_;
};

}  // namespace amorpha::io
