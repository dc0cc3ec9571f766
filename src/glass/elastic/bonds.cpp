#include "core/cpu_backend.hpp"
#include "core/small_factorizations.hpp"
#include "glass/elastic/bonds_impl.hpp"

namespace amorpha::glass {

extern template struct BondKernels<Cuda, 2>;
extern template struct BondKernels<Cuda, 3>;

namespace {

/// Tabulates the lattice vectors that a bond can span, and gives how many cells that is.
std::array<int, 3> tabulate_shifts(const Executor& exec, const Interactions& system,
                                   const particles::CellList& list, Bonds& bonds) {
  const auto dimension = static_cast<std::size_t>(system.dimension);
  std::array<int, 3> reach{};
  double count = 1.0;
  for (std::size_t a = 0; a < dimension; ++a) {
    const particles::GridAxis& axis = list.grid.axes[a];
    const double cells = (list.reach.longest + list.grid.slack) * axis.per_length * axis.per_bin;
    if (axis.periodic) reach[a] = static_cast<int>(std::min(cells, 1e6)) + 2;
    count *= 2.0 * reach[a] + 1.0;
  }
  require(count <= 65536.0, system.operation, ": a cutoff of ", list.reach.longest,
          " reaches too many images of the cell; check the units, or repeat the cell");
  Array<double, 2> shifts(exec.host(), {static_cast<Index>(count), system.dimension});
  for (Index code = 0; code < shifts.extent(0); ++code) {
    std::array<int, 3> image{};
    for (std::size_t a = dimension, rest = code; a-- > 0; rest /= 2 * reach[a] + 1) {
      image[a] = static_cast<int>(rest % (2 * reach[a] + 1)) - reach[a];
    }
    for (std::size_t b = 0; b < dimension; ++b) {
      double sum = 0.0;  // As Searcher::shift_of rounds it.
      for (std::size_t a = 0; a < dimension; ++a) {
        sum = std::fma(image[a], list.grid.axes[a].edge[b], sum);
      }
      shifts(code, b) = sum;
    }
  }
  bonds.shifts = to_device(exec, shifts.view());
  return reach;
}

void require_elements(const Executor& exec, const Interactions& system,
                      const EmbeddedAtom& potential) {
  const View<const std::int32_t, 1> types = system.frame.types;
  const Index last = std::ssize(potential.element_of_type);
  const Index row = with_kernels<BondKernels>(
      exec, system.dimension,
      [&](auto kernels, auto backend) { return kernels.stray_type(backend, types, last); });
  if (row == types.size()) return;
  throw InvalidArgument(concat(system.name_row(exec, row), " has the type ",
                               fetch(exec, &types(row)),
                               ", but the potential names elements for the types 1 to ", last));
}

}  // namespace

Interactions::Interactions(const Executor& exec, const particles::Frame& given,
                           const Potential& potential, std::string_view name)
    : operation(name), frame(given), dimension(given.cell.dimension), size(given.positions.size()) {
  const std::string frame_name = concat(operation, ": the frame");
  particles::check_frame(exec, frame, frame_name);
  require(dimension == 2 || dimension == 3, frame_name, " has ", dimension,
          " dimensions, but must have 2 or 3");
  require(size > 0, frame_name, " has no particles");
  const particles::CellMatrix edges = particles::completed(frame.cell).vectors;
  volume = std::abs(invert(edges).determinant);
  for (int a = 0; a < dimension; ++a) {
    if (frame.cell.periodic[a]) extent = std::max(extent, norm(edges[a]));
    if (frame.cell.vectors[a] == particles::CellVector{}) volume = 0.0;
  }
  particles::check_positions(exec, frame, frame_name);
  if (!uses_diameters(potential)) frame.diameters = {};
  require(!uses_diameters(potential) || !frame.diameters.empty(), frame_name,
          " has no diameters, which this potential needs");

  const Range<double> diameters =
      with_kernels<BondKernels>(exec, dimension, [&](auto kernels, auto backend) {
        extent = std::max(extent, kernels.largest_coordinate(backend, frame.positions));
        return kernels.range_of(backend, frame.diameters);
      });
  require(diameters.low > 0.0, frame_name, " has a diameter that is not positive and finite");
  try {
    validate(potential);
    if (const auto* metal = std::get_if<EmbeddedAtom>(&potential))
      require_elements(exec, *this, *metal);
    law = make_law(exec, potential, !frame.types.empty(), diameters);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(concat(operation, ": ", error.what()));
  }
  model = make_model(exec, potential);
}

std::string Interactions::name_row(const Executor& exec, Index row) const {
  return frame.ids.empty() ? concat("row ", row)
                           : concat("particle ", fetch(exec, &frame.ids(row)));
}

Bonds find_bonds(const Executor& exec, const Interactions& system,
                 const particles::Positions& positions, double skin) {
  particles::Frame frame = system.frame;
  frame.positions = positions;
  // The law has the last word on a pair, so the search goes a little further.
  constexpr double margin = 1.0 + 1e-12;
  particles::NeighborOptions search = system.law.search;
  if (search.cutoff > 0.0) {
    search.cutoff = margin * (search.cutoff + skin / system.law.diameters.low);
  }
  for (particles::PairCutoff& pair : search.pair_cutoffs) {
    pair.cutoff = margin * (pair.cutoff + skin);
  }
  particles::CellList list =
      particles::build_cell_list(exec, frame, search, concat(system.operation, ": the frame"),
                                 particles::Binning::no_far_bonds);

  Bonds bonds;
  bonds.dimension = system.dimension;
  bonds.law = system.law.law;
  const std::array<int, 3> reach = tabulate_shifts(exec, system, list, bonds);
  with_kernels<BondKernels>(exec, system.dimension, [&](auto kernels, auto backend) {
    kernels.collect(backend, list, frame.diameters, skin, reach, bonds);
  });
  return bonds;
}

Partner nearest_partner(const Executor& exec, const Bonds& bonds, Index slot, Index row) {
  return with_kernels<BondKernels>(exec, bonds.dimension, [&](auto kernels, auto backend) {
    return kernels.nearest(backend, bonds, slot, row);
  });
}

Index slot_of(const Executor& exec, const Bonds& bonds, Index row) {
  return with_kernels<BondKernels>(exec, bonds.dimension, [&](auto kernels, auto backend) {
    return kernels.slot_of(backend, bonds, row);
  });
}

}  // namespace amorpha::glass
