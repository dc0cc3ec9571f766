#pragma once

// Tells amorpha's own results from data that it must not replace, or take for frames.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace amorpha::io {

/// What a file holds.
enum class Content : std::uint8_t {
  nothing,        ///< No regular file, an empty one, or text without rows of numbers.
  result,         ///< A table, dump, XYZ, GSD or JSON file with what amorpha computes.
  configuration,  ///< The particles that `amorpha moduli` writes, which may have been relaxed.
  solution,       ///< A Matrix Market array as `amorpha solve` writes it.
  data,           ///< Anything else, such as a trajectory, even a converted one, or a matrix.
};

/// Judges a plain or compressed file by its start. What cannot be read is `data`.
[[nodiscard]] Content content_of(const std::filesystem::path& path);

/// The columns that a job can write.
struct OwnColumns {
  std::vector<std::string> computed = {};  ///< For particles.
  std::vector<std::string> copied = {};    ///< From its input.
  /// A table that has all the columns in one of these lists is a result.
  std::vector<std::vector<std::string>> signatures = {};
};

/// Checks that an output at `path` would replace nothing, a result, or `own`. Other programs
/// compute D²min too, so a file of particles counts as a result only if each column is one of
/// amorpha's, or one that the job could have copied.
///
/// @throws InvalidArgument if it would replace anything else.
void require_replaceable(const std::filesystem::path& path, Content own = Content::result,
                         const OwnColumns& columns = {});

}  // namespace amorpha::io
