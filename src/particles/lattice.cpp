#include "particles/lattice.hpp"

#include <algorithm>
#include <vector>

#include "core/backend.hpp"
#include "core/small_factorizations.hpp"

namespace amorpha::particles {
namespace {

/// A cell is singular if its volume is below this share of the product of its edge lengths.
constexpr double flattest = 1e-12;

CellVector orthogonal_part(CellVector v, const std::vector<CellVector>& orthonormal) {
  for (const CellVector& unit : orthonormal) v = v - dot(v, unit) * unit;
  return v;
}

/// Replaces the rows that are not kept by unit vectors normal to all the others.
CellMatrix fill_with_normals(CellMatrix rows, const std::array<bool, max_dimension>& kept) {
  std::vector<CellVector> spanned;
  const auto extend = [&](const CellVector& v) {
    const CellVector rest = orthogonal_part(v, spanned);
    return spanned.emplace_back((1.0 / norm(rest)) * rest);
  };
  for (std::size_t a = 0; a < max_dimension; ++a) {
    if (kept[a]) extend(rows[a]);
  }
  const CellMatrix axes = identity<max_dimension>();
  for (std::size_t a = 0; a < max_dimension; ++a) {
    if (kept[a]) continue;
    rows[a] = extend(*std::ranges::max_element(
        axes, {}, [&](const CellVector& axis) { return norm(orthogonal_part(axis, spanned)); }));
  }
  return rows;
}

std::string describe_vectors(const Cell& cell) {
  std::string text;
  for (int a = 0; a < cell.dimension; ++a) {
    for (int b = 0; b < cell.dimension; ++b) {
      text += concat(b > 0 ? ", " : (a > 0 ? "), (" : "("), cell.vectors[a][b]);
    }
  }
  return text + ")";
}

}  // namespace

Cell Cell::box(std::initializer_list<double> lengths) {
  require(lengths.size() <= max_dimension, "Cell::box: got ", lengths.size(),
          " lengths, but a cell has at most ", max_dimension, " dimensions");
  Cell cell{.dimension = 0};
  for (const double length : lengths) {
    cell.vectors[cell.dimension][cell.dimension] = length;
    ++cell.dimension;
  }
  return cell;
}

Cell completed(const Cell& cell) {
  require(cell.dimension >= 1 && cell.dimension <= static_cast<int>(max_dimension), "the cell has ",
          cell.dimension, " dimensions, but must have 1 to ", max_dimension);
  Cell result{.dimension = cell.dimension, .vectors = identity<max_dimension>(), .periodic = {}};
  std::array<bool, max_dimension> kept{true, true, true, true};
  for (int a = 0; a < cell.dimension; ++a) {
    std::copy_n(cell.vectors[a].begin(), cell.dimension, result.vectors[a].begin());
    result.origin[a] = cell.origin[a];
    result.periodic[a] = cell.periodic[a];
    kept[a] = cell.periodic[a] || result.vectors[a] != CellVector{};
  }
  if (!std::isfinite(contract(result.vectors, result.vectors) + norm(result.origin))) {
    throw InvalidArgument("the cell is not finite: its vectors are " + describe_vectors(cell));
  }
  result.vectors = fill_with_normals(result.vectors, kept);
  CellMatrix directions = result.vectors;
  for (CellVector& row : directions) row = (1.0 / norm(row)) * row;
  const bool spans = std::abs(invert(directions).determinant) > flattest;  // False for NaN.
  if (!spans) {
    throw InvalidArgument("the cell is singular: its vectors " + describe_vectors(cell) +
                          " enclose no volume");
  }
  return result;
}

Cell material_cell(Cell cell) {
  for (int a = 0; a < cell.dimension; ++a) {
    if (!cell.periodic[a]) cell.vectors[a] = {};
  }
  return completed(cell);
}

void validate(const Cell& cell) { static_cast<void>(completed(cell)); }

CellMatrix reduced_vectors(const Cell& cell, double lean) {
  CellMatrix rows = cell.vectors;
  for (bool changed = true; changed;) {  // Every change shortens a row, so this ends.
    changed = false;
    for (std::size_t a = 0; a < max_dimension; ++a) {
      for (std::size_t b = 0; b < max_dimension; ++b) {
        if (a == b || !cell.periodic[b]) continue;
        const double along = dot(rows[a], rows[b]) / dot(rows[b], rows[b]);
        if (std::abs(along) <= lean) continue;
        CellVector shorter{};
        for (std::size_t k = 0; k < max_dimension; ++k) {
          shorter[k] = std::fma(-std::rint(along), rows[b][k], rows[a][k]);
        }
        if (!(norm(shorter) < norm(rows[a]))) continue;
        rows[a] = shorter;
        changed = true;
      }
    }
  }
  return rows;
}

CellMatrix binning_vectors(const Cell& cell) {
  std::array<bool, max_dimension> kept = cell.periodic;
  std::fill(kept.begin() + cell.dimension, kept.end(), true);
  return fill_with_normals(reduced_vectors(cell, 0.51), kept);
}

CellMatrix reciprocal(const CellMatrix& vectors) { return transposed(invert(vectors).matrix); }

CellMatrix cell_map(const CellMatrix& from, const CellMatrix& to) {
  // I + from⁻¹ (to − from) is exactly the identity for equal cells.
  CellMatrix change{};
  for (std::size_t a = 0; a < max_dimension; ++a) change[a] = to[a] - from[a];
  CellMatrix map = times(invert(from).matrix, change);
  for (std::size_t a = 0; a < max_dimension; ++a) map[a][a] += 1.0;
  return map;
}

CellMatrix cell_deformation(const Cell& reference, const Cell& current) {
  require(reference.dimension == current.dimension, "cell_deformation: the cells have ",
          reference.dimension, " and ", current.dimension, " dimensions");
  return transposed(cell_map(completed(reference).vectors, completed(current).vectors));
}

CellMatrix rounded(CellMatrix matrix) {
  for (CellVector& row : matrix) {
    for (double& entry : row) entry = std::rint(entry);
  }
  return matrix;
}

Cell with_vectors(Cell cell, const CellMatrix& vectors, bool centered) {
  const CellMatrix before = completed(cell).vectors;
  for (int a = 0; a < cell.dimension; ++a) {
    cell.vectors[a] = vectors[a];
    if (centered) cell.origin = cell.origin - 0.5 * (vectors[a] - before[a]);
  }
  return cell;
}

void center_on_origin(Cell& cell) {
  for (std::size_t b = 0; b < 3; ++b) {
    cell.origin[b] = -0.5 * (cell.vectors[0][b] + cell.vectors[1][b] + cell.vectors[2][b]);
  }
}

void check_frame(const Executor& exec, const Frame& frame, std::string_view name) {
  const Index n = frame.positions.size();
  require(n <= max_particles, name, " has ", n, " particles, but the limit is ", max_particles);
  try {
    validate(frame.cell);
    if (frame.unflipped) validate(*frame.unflipped);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(concat(name, ": ", error.what()));
  }
  require(n == 0 || frame.positions.dimension() == frame.cell.dimension, name, " has positions in ",
          frame.positions.dimension(), " dimensions, but a cell in ", frame.cell.dimension);
  require(!frame.unflipped || frame.unflipped->dimension == frame.cell.dimension, name,
          ": the stored and unflipped cells differ in dimension");
  require_on_device(exec, frame.positions, name, "the positions");
  const auto check_field = [&](const auto& field, std::string_view field_name) {
    require(field.empty() || field.size() == n, name, " has ", n, " particles, but ", field.size(),
            " ", field_name);
    require_on_device(exec, field, name, field_name);
  };
  check_field(frame.ids, "ids");
  check_field(frame.types, "types");
  check_field(frame.diameters, "diameters");
  require(
      frame.images.empty() || frame.images.shape() == std::array<Index, 2>{n, frame.cell.dimension},
      name, " has ", n, " particles in ", frame.cell.dimension, " dimensions, but ",
      frame.images.extent(0), " by ", frame.images.extent(1), " images");
  require_on_device(exec, frame.images, name, "the images");
}

}  // namespace amorpha::particles
