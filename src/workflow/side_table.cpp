#include "workflow/side_table.hpp"

#include <algorithm>
#include <array>

#include "io/compression.hpp"

namespace amorpha::workflow {

io::TableFormat side_table_format(const std::filesystem::path& path) {
  const std::string extension = io::plain_extension(path);
  // Most likely a slip, which could cost a trajectory of that name.
  constexpr std::array trajectories{".dump", ".lammpstrj", ".xyz", ".extxyz", ".gsd", ".data"};
  require(std::ranges::count(trajectories, extension) == 0, "'", path.string(),
          "' is named like a trajectory, but would be a table; end the name with .csv or .txt");
  constexpr std::array others{".png", ".svg", ".pdf", ".jpg", ".jpeg", ".json", ".npy", ".xlsx"};
  require(std::ranges::count(others, extension) == 0, "'", path.string(),
          "' would be a table; end the name with .csv or .txt, and draw it with 'amorpha plot'");
  return extension == ".txt" ? io::TableFormat::text : io::TableFormat::csv;
}

}  // namespace amorpha::workflow
