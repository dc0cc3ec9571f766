#include "io/trajectory/cell_series.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>

#include "io/line_reader.hpp"
#include "io/text.hpp"
#include "io/trajectory/cell_angles.hpp"
#include "io/trajectory/thermo.hpp"
#include "particles/lattice.hpp"

namespace amorpha::io {
namespace {

constexpr std::string_view cell_keywords =
    "lx ly lz xlo xhi ylo yhi zlo zhi xy xz yz shear cella cellb cellc cellalpha cellbeta "
    "cellgamma";

/// From LAMMPS's thermo keywords, and `shear` for xy / Ly.
particles::Cell cell_in_row(const ThermoBlock& block, Index row, const std::optional<Box>& box) {
  const auto value = [&](const auto&... name) { return block.value(concat(name...), row); };
  const auto angle = [&](const char* name) { return value("cell", name).value_or(90.0); };
  particles::Cell cell;
  particles::CellMatrix& vectors = cell.vectors = edges_from_degrees(
      {value("cella").value_or(0.0), value("cellb").value_or(0.0), value("cellc").value_or(0.0),
       angle("alpha"), angle("beta"), angle("gamma")});
  for (std::size_t a = 0; a < 3; ++a) {
    const char axis = "xyz"[a];
    for (std::size_t b = 0; b < a; ++b)
      vectors[a][b] = value("xyz"[b], axis).value_or(vectors[a][b]);
    std::optional<double> length = value("l", axis);
    const std::optional<double> low = value(axis, "lo");
    if (const auto high = value(axis, "hi"); !length && low && high) length = *high - *low;
    if (!length && value("cell", "abc"[a])) length = vectors[a][a];
    if (!length && box && a < box->lengths.size()) length = box->lengths[a];
    if (!length && a < 2) {
      throw FormatError(concat(
          block.place, ": the cell's length l", axis,
          " is not among the columns; give the lengths that do not change with ", spelled("box")));
    }
    cell.periodic[a] = length.has_value();
    vectors[a][a] = length.value_or(0.0);
    cell.origin[a] = low.value_or(0.0);
  }
  for (const auto& [tilted, edge] : {std::pair{"gamma", 'b'}, {"beta", 'c'}, {"alpha", 'c'}}) {
    if (angle(tilted) == 90.0 || value("cell", edge) || value("xy")) continue;
    throw FormatError(concat(block.place, ": cell", tilted, " needs the column cell", edge));
  }
  if (!value("xy") && !value("cellgamma"))
    vectors[1][0] = value("shear").value_or(box ? box->shear : 0.0) * vectors[1][1];
  if (box && box->centered) particles::center_on_origin(cell);
  return cell;
}

}  // namespace

// A step that ends one run also starts the next, perhaps in a changed cell. Its frame is written in
// the first run that has the dump. Where the steps go back, the later rows count.
void CellSeries::load() {
  const Words keywords = split_words(cell_keywords);
  std::vector<std::string> wanted{"step", "timestep", "frame"};
  wanted.insert(wanted.end(), keywords.begin(), keywords.end());
  cells_.clear();
  std::optional<double> last;
  for (const ThermoBlock& block : read_thermo(options_.supplement.cells, wanted)) {
    const auto is_of_cell = [&](const auto& name) {
      return std::ranges::count(keywords, name) > 0;
    };
    if (std::ranges::none_of(block.names, is_of_cell)) continue;
    for (Index row = 0; row < block.rows(); ++row) {
      std::optional<double> key = block.value("step", row);
      if (!key) key = block.value("timestep", row);
      key_ = key || block.is_from_log ? Key::step : Key::row;
      if (!key && block.is_from_log) break;
      if (!key && block.value("frame", row)) key_ = Key::frame;
      if (!key) key = block.value("frame", row).value_or(static_cast<double>(row));
      if (key != last || (row == 0 && block.follows_dump))
        cells_[*key] = cell_in_row(block, row, options_.box);
      last = key;
    }
  }
  if (cells_.empty()) {
    throw FormatError(concat(options_.supplement.cells.string(),
                             ": no rows give a cell; their columns must be step and some of ",
                             cell_keywords));
  }
}

particles::Cell CellSeries::cell_of(const FrameHeader& header) {
  const auto key = [&] {
    const bool counts_frames = std::ranges::count(header.column_names, "frame", lower_case) > 0;
    const bool by_step = key_ == Key::step || (key_ == Key::frame && counts_frames && header.step);
    if (!by_step || header.step) return static_cast<double>(by_step ? *header.step : header.index);
    throw FormatError(concat(header.place, ": the frame has no step to look up in ",
                             options_.supplement.cells.string(),
                             "; give a table with a row for each frame, and no column step"));
  };
  try {
    if (!cells_.contains(key())) load();  // Again, if it is still being written.
  } catch (const Error& error) {
    if (options_.is_growing && cells_.empty()) throw CutOff(error.what());
    throw;
  }
  if (const auto found = cells_.find(key()); found != cells_.end()) return found->second;
  const std::string message =
      concat(header.place, ": ", options_.supplement.cells.string(), " has no cell for ",
             key_ == Key::step ? "step " : "frame ", static_cast<std::int64_t>(key()));
  if (options_.is_growing) throw CutOff(message);
  throw FormatError(message);
}

}  // namespace amorpha::io
