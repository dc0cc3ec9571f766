#pragma once

#include <amorpha/core/array.hpp>
#include <amorpha/particles/frame.hpp>
#include <span>
#include <vector>

namespace amorpha::particles {

inline constexpr int max_rdf_bins = 10'000;
inline constexpr int max_rdf_types = 16;

/// The shells of g(r), in the frames' unit of length.
struct RdfOptions {
  double rmax = 0.0;  ///< Required. It may exceed the cell.
  int bins = 200;     ///< Shells of equal width up to rmax; at most `max_rdf_bins`.
  /// For partial functions: the number of types, which the frames number from 0. At most
  /// `max_rdf_types`.
  int types = 0;
};

/// g(r), on the host.
struct Rdf {
  Array<double, 1> r;  ///< (bins): the middle of each shell.
  /// (bins): NaN where no frame has two particles and room for a part of the shell.
  Array<double, 1> g;
  /// (bins): the mean number of neighbours within the shell's outer edge, as counted.
  Array<double, 1> coordination;
  Array<double, 3> partial;  ///< (types, types, bins): g between two types. Symmetric.
};

/// Averages the radial distribution function g(r) over frames, whose cells and counts may differ.
///
/// A frame's g is its number of ordered pairs in a shell, times V / (Nₐ (N_b − δ_ab)), over the
/// shell's exact volume. Every periodic image counts, a particle's own too. A frame that has no
/// pair of the two types, or no room for the shell, is left out of that mean alone.
///
/// Along an open axis the sample ends at the particles, whatever the cell's length. It lies between
/// two planes parallel to the cell's faces, which are (N + 1)/(N − 1) times as far apart as the
/// outermost particles: the unbiased width for an ideal gas. V is that sample's volume, and only
/// the part of a shell inside it counts, on average over the shell's centre. So an ideal gas gives
/// g = 1 in a slab, a bar or a box, and a flat sheet gives the g of its plane. A round droplet is
/// taken for a box. An end with under a quarter of the middle's density is vapour: it does not
/// widen the sample, and N leaves out those of its particles that are beyond rmax of the sample.
///
/// Pairs are counted in integers, so every device and thread count gives the same bits.
class RdfAverage {
 public:
  /// @throws InvalidArgument for an option out of its range, or a dimension other than 1 to 4.
  RdfAverage(int dimension, const RdfOptions& options);

  /// One frame's partial sums, for add(). Their length depends only on the options, and those of
  /// several frames may be added element by element. Several threads may call it at once.
  /// @throws InvalidArgument as neighbor_list does, and for a type that is out of range.
  [[nodiscard]] std::vector<double> measure(const Executor& exec, const Frame& frame) const;
  /// Adds what measure() gave for a frame.
  /// @throws InvalidArgument if the sums have another length than those of this average.
  void add(std::span<const double> partial_sums);

  /// g(r) over the frames that were added.
  [[nodiscard]] Rdf result() const;

 private:
  RdfOptions options_;
  int dimension_;
  std::vector<double> sums_;
};

/// g(r) of one frame. Takes O(n) time at fixed density, and stores no list of pairs.
/// @throws InvalidArgument as RdfAverage does.
[[nodiscard]] Rdf rdf(const Executor& exec, const Frame& frame, const RdfOptions& options);

}  // namespace amorpha::particles
