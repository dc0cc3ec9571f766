#pragma once

#include <amorpha/io/snapshot.hpp>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace amorpha::io {

/// Borrows a frame that a program holds. Each array is packed, and on the host or the executor's
/// device. It must stay unchanged as long as `owner` is held.
struct SuppliedFrame {
  /// The reader fills in its index, count and place. If its `history` is 0, the reader also
  /// follows the box flips; otherwise `unflipped` is taken as given.
  FrameHeader header;
  View<const double, 2> positions;  ///< (n, 2) or (n, 3), as the cell's dimension says.
  View<const std::int64_t, 1> ids = {};
  View<const std::int32_t, 1> types = {};
  std::vector<std::string> type_names = {};  ///< If the types are places in a list of labels.
  View<const std::int32_t, 2> images = {};
  bool is_unwrapped = false;
  /// Copies one of the header's columns. Diameters come from `diameter`, or else `radius`.
  std::function<Column(const Executor&, const std::string& name)> read_column = {};
  std::shared_ptr<const void> owner = {};
};

/// Where frames come from: files, or a program, such as a simulation that is running.
struct Source {
  /// Read in the order given. One that does not exist may be a pattern such as `dump.*`, whose
  /// matches are taken in numeric order, without amorpha's results among them. LAMMPS's % stands
  /// for each rank's number. A single path may be a pipe, or "-" for standard input.
  std::vector<std::filesystem::path> paths = {};
  /// Instead of paths: gives the frame with an index, or nothing past the end. It is called on the
  /// reader's thread, and with rising indices unless the reader itself goes back.
  std::function<std::optional<SuppliedFrame>(Index)> supply = {};
  /// The number of frames in the supply. Without it, a job keeps the frames within its lag rather
  /// than ask again.
  std::optional<Index> size = std::nullopt;

  /// Whether the only path is a pipe or standard input, which can be read just once.
  [[nodiscard]] bool is_pipe() const;
};

}  // namespace amorpha::io
