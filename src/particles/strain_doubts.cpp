#include <amorpha/core/spelling.hpp>

#include "particles/strain_problem.hpp"

namespace amorpha::particles {

void refuse_reordered_rows(std::string_view evidence) {
  throw InvalidArgument(
      concat("the particles have no ids, and the rows are not in the reference's order: ", evidence,
             ". Give both frames ids (in LAMMPS, dump id); if each row is one particle all the "
             "same, pass ",
             spelled("match", "row")));
}

void refuse_assumed_cell(const CellMatrix& found, const CellMatrix& assumed, int dimension) {
  int row = 0;
  int column = 0;
  for (int a = 0; a < dimension; ++a) {
    for (int b = 0; b < dimension; ++b) {
      if (std::abs(found[a][b] - assumed[a][b]) <=
          std::abs(found[row][column] - assumed[row][column]))
        continue;
      row = a;
      column = b;
    }
  }
  const auto shown = [&](const CellMatrix& f) {
    return std::rint(1e4 * f[row][column]) / 1e4 + 0.0;
  };
  throw InvalidArgument(concat(
      "the box deforms, but the cell given for this frame does not follow it: the particles have F",
      "xyzw"[row], "xyzw"[column], " = ", shown(found), " and the cell ", shown(assumed),
      ", which tears the bonds across its faces. Give each frame its own cell: in the file, or "
      "with ",
      worded("--shear and --reference-shear",
             "current_cell, or cell with a prepared reference or in a frame's dict"),
      ". To take the cell as it is, pass ", spelled("flips", "none", "False")));
}

std::vector<std::string> describe_doubts(const LocalStrain& strain) {
  std::vector<std::string> doubts;
  if (strain.missing_from_current > 0) {
    doubts.push_back(concat("is missing ", strain.missing_from_current,
                            " of the reference's particles (left out as neighbors)"));
  }
  if (strain.missing_from_reference > 0) {
    doubts.push_back(concat("has ", strain.missing_from_reference,
                            " of its particles missing from the reference (marked invalid)"));
  }
  const Index poorly_fitted = strain.invalid - strain.missing_from_reference;
  if (10 * poorly_fitted > strain.valid.size()) {
    doubts.push_back(concat("has ", poorly_fitted, " of ", strain.valid.size(),
                            " particles with too few neighbors to fix F (marked invalid; is the "
                            "cutoff too short, or are they at a surface?)"));
  }
  if (strain.images_disagree) {
    doubts.emplace_back(
        "has image flags or unwrapped positions that do not continue the reference's (nearest "
        "images are taken)");
  }
  if (strain.near_half_cell > 0) {
    doubts.push_back(
        concat("has ", strain.near_half_cell,
               " particles with a bond that changed by nearly half the cell (its "
               "nearest image may be wrong; use unwrapped positions or closer frames)"));
  }
  return doubts;
}

}  // namespace amorpha::particles
