#pragma once

#include <amorpha/core/array.hpp>
#include <amorpha/particles/frame.hpp>
#include <amorpha/particles/neighbors.hpp>
#include <cstdint>
#include <memory>
#include <vector>

namespace amorpha::particles {

enum class Normalize : std::uint8_t { mean, sum };
enum class NeighborsFrom : std::uint8_t { reference, current };

struct StrainOptions {
  double cutoff = 0.0;                    ///< Neighbour radius; see NeighborOptions.
  Normalize normalize = Normalize::mean;  ///< Per neighbour, or OVITO's sum.
  DiameterRule diameter_rule = DiameterRule::none;
  std::vector<PairCutoff> pair_cutoffs = {};
  /// The frame whose distances, types and diameters decide who is a neighbour.
  NeighborsFrom neighbors_from = NeighborsFrom::reference;
  bool remove_cell_strain = false;  ///< Gives F_cell⁻¹ F for F; D²min is unchanged.
  bool displacements = false;       ///< Also fills `nonaffine_displacement`.

  [[nodiscard]] NeighborOptions neighbor_options() const {
    return {.cutoff = cutoff, .diameter_rule = diameter_rule, .pair_cutoffs = pair_cutoffs};
  }
};

/// One row for each row of the current frame.
struct LocalStrain {
  Array<double, 1> d2min;            ///< (n), in length².
  Array<double, 3> gradient;         ///< (n, dim, dim): the best-fit F.
  Array<std::int32_t, 1> neighbors;  ///< (n): bonds in the fit.
  Array<bool, 1> valid;              ///< (n): false where F is underdetermined.
  /// (n, dim), on request: the particle's displacement less the cell's, as the nearest image.
  Array<double, 2> nonaffine_displacement;
  Index missing_from_current =
      0;  ///< Reference particles that are gone; bonds to them are left out.
  Index missing_from_reference = 0;  ///< New particles; their rows are zero and not valid.
};

/// Measures how far each neighbourhood is from having deformed affinely.
///
/// For particle i, finds the F that minimises Σⱼ |dᵢⱼ − F d⁰ᵢⱼ|², where d⁰ and d are the bonds in
/// `reference` and `current`. The minimum is D²min (Falk and Langer, Phys. Rev. E 57, 7192,
/// 1998). A particle whose neighbours do not span the space is marked invalid. Particles are
/// matched by id if both frames have ids, else by row. Takes O(n) time at fixed density, and
/// gives the same bits on every device.
///
/// @throws InvalidArgument as neighbor_list does, for a duplicate id, and for frames without ids
///         that differ in size.
[[nodiscard]] LocalStrain local_strain(const Executor& exec, const Frame& reference,
                                       const Frame& current, const StrainOptions& options);

/// A reference frame, checked, binned and copied, for use against many frames. Copies share the
/// data, and several threads may use it at once.
class StrainReference {
 public:
  StrainReference(const Executor& exec, const Frame& reference, const StrainOptions& options);

  struct Data;
  [[nodiscard]] const Data& data() const { return *data_; }

 private:
  std::shared_ptr<const Data> data_;
};

/// As above, on the device that the reference was prepared on.
[[nodiscard]] LocalStrain local_strain(const Executor& exec, const StrainReference& prepared,
                                       const Frame& current);

}  // namespace amorpha::particles
