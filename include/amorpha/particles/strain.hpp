#pragma once

#include <amorpha/core/array.hpp>
#include <amorpha/particles/frame.hpp>
#include <amorpha/particles/neighbors.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace amorpha::particles {

/// Whether D²min is the mean or the sum over a particle's bonds.
enum class Normalize : std::uint8_t { mean, sum };
/// The frame in which neighbours are found.
enum class NeighborsFrom : std::uint8_t { reference, current };

/// Which periodic image a particle has moved to.
enum class Images : std::uint8_t {
  recorded,  ///< Where both frames record their unwrapping, a displacement is the recorded one.
  nearest,   ///< A bond is always the image nearest to where the cell would carry it.
};

/// How the particles of two frames are paired.
enum class Match : std::uint8_t {
  automatic,  ///< By id if both frames have ids; else by row, unless the rows show a reordering.
  id,         ///< By id, which both frames must have.
  row,        ///< By row, whatever the ids and the rows show.
};

/// Who is a neighbour, and how the two frames are compared. Lengths are in the frames' unit.
struct StrainOptions {
  double cutoff = 0.0;                    ///< Neighbour radius; see NeighborOptions.
  Normalize normalize = Normalize::mean;  ///< Per neighbour, or OVITO's sum.
  DiameterRule diameter_rule = DiameterRule::none;
  std::vector<PairCutoff> pair_cutoffs = {};
  /// The frame whose distances, types and diameters decide who is a neighbour.
  NeighborsFrom neighbors_from = NeighborsFrom::reference;
  bool remove_cell_strain = false;  ///< Gives F_affine⁻¹ F for F; D²min is unchanged.
  bool displacements = false;       ///< Also fills `nonaffine_displacement`.
  int min_neighbors = 0;            ///< A fit to fewer bonds is not valid.
  Images images = Images::recorded;
  Match match = Match::automatic;
  /// Holds the cells to the particles' motion: undoes a box flip that it shows, and refuses an
  /// assumed cell that it contradicts. Otherwise the cells are taken as given.
  bool check_cells = true;
  int nearest = 0;  ///< This or the next takes the place of the cutoff; see NeighborOptions.
  std::optional<VoronoiOptions> voronoi = std::nullopt;

  /// The fields that say who is a neighbour.
  [[nodiscard]] NeighborOptions neighbor_options() const {
    return {cutoff, diameter_rule, pair_cutoffs, nearest, voronoi};
  }

  /// Sets the fields that say who is a neighbour.
  void set_neighbors(const NeighborOptions& rule) {
    cutoff = rule.cutoff;
    diameter_rule = rule.diameter_rule;
    pair_cutoffs = rule.pair_cutoffs;
    nearest = rule.nearest;
    voronoi = rule.voronoi;
  }
};

/// D²min and the local deformation, with one row for each row of the current frame.
struct LocalStrain {
  Array<double, 1> d2min;            ///< (n), in length².
  Array<double, 3> gradient;         ///< (n, dim, dim): the best-fit F.
  Array<std::int32_t, 1> neighbors;  ///< (n): bonds in the fit.
  Array<bool, 1> valid;              ///< (n): false where the bonds do not fix F well.
  /// (n, dim), on request: the particle's displacement less the affine one.
  Array<double, 2> nonaffine_displacement;
  /// F_affine: the cell's F along periodic axes. With `displacements` or `remove_cell_strain`, it
  /// is the particles' least-squares fit along open ones.
  CellMatrix affine_gradient{};
  /// The current frame's unflipped cell, if the particles showed another than the one given.
  std::optional<Cell> corrected_cell;

  Index missing_from_current = 0;    ///< Particles that are gone; bonds to them are left out.
  Index missing_from_reference = 0;  ///< New particles; their rows are zero and not valid.
  Index invalid = 0;
  /// Particles with a bond that changed by nearly half the cell, whose nearest image may be wrong.
  Index near_half_cell = 0;
  /// The frames' records of unwrapping do not continue each other, so nearest images were taken.
  bool images_disagree = false;
};

/// Measures how far each neighbourhood is from having deformed affinely.
///
/// For particle i, finds the F that minimises Σⱼ |dᵢⱼ − F d⁰ᵢⱼ|², where d⁰ and d are the bonds in
/// `reference` and `current`. The minimum is D²min (Falk and Langer, Phys. Rev. E 57, 7192,
/// 1998). A particle is valid if it has more neighbours than dimensions and the least eigenvalue
/// of Σⱼ d⁰ᵢⱼ d⁰ᵢⱼᵀ is at least 10⁻³ of the largest. A flat sheet in three dimensions is fitted in
/// its own plane. Takes O(n) time at fixed density, and gives the same bits on every device.
///
/// @throws InvalidArgument as neighbor_list does; for a duplicate id; for frames without ids that
///         differ in size or whose rows were reordered; and for an assumed cell that the
///         particles do not follow.
[[nodiscard]] LocalStrain local_strain(const Executor& exec, const Frame& reference,
                                       const Frame& current, const StrainOptions& options);

/// What a user should be told of a result: missing particles, many invalid ones or doubtful
/// images, each as a clause. Empty if all is well.
[[nodiscard]] std::vector<std::string> describe_doubts(const LocalStrain& strain);

/// A reference frame, checked, binned and copied, for use against many frames. Copies share the
/// data, and several threads may use it at once. From its eighth use on it keeps its bonds, where
/// memory permits, which is quicker and gives the same bits.
class StrainReference {
 public:
  /// Prepares the frame on the executor's device.
  /// @throws InvalidArgument as local_strain does for its reference and options.
  StrainReference(const Executor& exec, const Frame& reference, const StrainOptions& options);

  struct Data;
  [[nodiscard]] const Data& data() const { return *data_; }

 private:
  std::shared_ptr<const Data> data_;
};

/// The local strain against a prepared reference, on the device that the reference was prepared on.
[[nodiscard]] LocalStrain local_strain(const Executor& exec, const StrainReference& prepared,
                                       const Frame& current);

/// LocalStrain::corrected_cell alone, without the fits.
[[nodiscard]] std::optional<Cell> cell_shown_by_particles(const Executor& exec,
                                                          const StrainReference& prepared,
                                                          const Frame& current);

}  // namespace amorpha::particles
