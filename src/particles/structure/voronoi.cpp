#include <amorpha/core/spelling.hpp>
#include <amorpha/particles/voronoi.hpp>
#include <span>

#include "core/cpu_backend.hpp"
#include "core/small_factorizations.hpp"
#include "particles/structure/stored_bonds.hpp"
#include "particles/structure/voronoi_impl.hpp"

namespace amorpha::particles {

extern template struct VoronoiKernels<Cuda>;

namespace {

/// The particle's own nearest images along a lattice vector.
Walls periodic_walls(const CellVector& edge, std::size_t axis) {
  const double length = norm(edge);
  Walls walls{.normal = head<3>((1.0 / length) * edge), .range = {-0.5 * length, 0.5 * length}};
  for (std::size_t side = 0; side < 2; ++side) {
    Image<3> image;
    image.counts.at(axis) = side == 0 ? -1 : 1;
    walls.images.at(side) = image.packed();
  }
  return walls;
}

/// The cell's faces, moved out to any particle beyond them. Without a length, they touch the
/// outermost particles.
Walls open_walls(const Search& search, const Cell& given, std::size_t axis) {
  const Cell& cell = search.list.cell;
  const CellVector normal = reciprocal(cell.vectors)[axis];
  const CellVector unit = (1.0 / norm(normal)) * normal;
  Range<double> range{search.cell_spans[axis].low / norm(normal),
                      search.cell_spans[axis].high / norm(normal)};
  if (std::ranges::any_of(std::span(given.vectors[axis]).first(cell.dimension),
                          [](double part) { return part != 0.0; })) {
    const double start = dot(cell.origin, unit);
    range = Merge{}(range, Range<double>{start, start + 1.0 / norm(normal)});
  }
  if (range.high == range.low) range = {range.low - 0.5, range.high + 0.5};
  return {.normal = head<3>(unit), .range = range, .is_open = true};
}

/// A cell lies where |x · a| ≤ a²/2 for each lattice vector a, and so does a vertex as seen from
/// each of its neighbours. That bounds the images to search, however long the cell is.
void bound_images(Search& search, const CellRules& rules) {
  const Cell& cell = search.list.cell;
  for (int a = 0; a < cell.dimension; ++a) {
    Period& period = search.tree.periods[a];
    if (!cell.periodic[a]) continue;
    double farthest = 0.0;
    for (int b = 0; b < cell.dimension; ++b) {
      const CellVector& edge = search.list.grid.axes[b].edge;
      if (!rules.walls.at(b).is_open)
        farthest += std::abs(dot(period.normal, search.tree.periods[b].normal)) * dot(edge, edge);
    }
    period.most_images = static_cast<int>(std::min<double>(farthest + 1.001, period.most_images));
  }
}

class Tessellation {
 public:
  Tessellation(const Executor& exec, const Frame& frame, const VoronoiOptions& options,
               std::string_view name)
      : exec_(exec),
        // So many candidates settle nearly all cells of a gas. The tree is slow on a GPU.
        search_(build_search(exec, frame,
                             {.rank = frame.cell.dimension == 2 ? 12 : 24,
                              .count = frame.cell.dimension == 2 ? 30.0 : 112.0,
                              .weighs = options.radical},
                             name)),
        rules_{.walls = {},
               .edges = {},
               .rounding = 0.0,
               .shell = search_.radius_of(frame.cell.dimension == 2 ? 6.0 : 14.0),
               .snap = 0.0,
               .min_face = options.min_face,
               .min_edge = options.min_edge,
               .has_open_axis = false} {
    const CellList& list = search_.list;
    double extent = 8.0 * list.reach.longest;
    Matrix<3> normals = identity<3>();
    for (std::size_t a = 0; a < static_cast<std::size_t>(list.cell.dimension); ++a) {
      const CellVector& edge = list.grid.axes[a].edge;
      Walls& walls = rules_.walls.at(a);
      walls = list.cell.periodic[a] ? periodic_walls(edge, a) : open_walls(search_, frame.cell, a);
      normals.at(a) = walls.normal;
      rules_.has_open_axis |= walls.is_open;
      extent += std::max(-search_.spans[a].low, search_.spans[a].high) * norm(edge) +
                (walls.range.high - walls.range.low);
    }
    rules_.edges = transposed(invert(normals).matrix);
    rules_.rounding = 0x1p-49 * extent;
    bound_images(search_, rules_);
  }

  /// Where many cells have tiny edges, the frame is a lattice whose positions were rounded, as to
  /// six digits or to float32. It is then cut again, with the degenerate contacts left out,
  /// but keeps its exact volumes.
  CellTally carve(const CellRecords& records) {
    for (;; rules_.snap = lattice_snap) {
      constexpr Index none = 0;
      if (records.pool_used != nullptr)
        copy_bytes(exec_, &none, Device{}, records.pool_used, exec_.device(), sizeof none);
      const CellTally tally = dispatch(exec_, [&]<class Backend>(Backend backend) {
        return VoronoiKernels<Backend>::carve(backend, search_, rules_, records);
      });
      if (rules_.snap > 0.0 || 8 * (tally.rounded - 2) < search_.list.size) return tally;
    }
  }

  [[nodiscard]] CellList list_faces() && {
    const Index n = search_.list.size;
    const bool is_planar = search_.list.cell.dimension == 2;
    StoredBonds stored{.starts = Array<Index, 1>(exec_, {n + 1}),
                       .is_open = Array<bool, 1>(exec_, {n})};
    Array<Index, 1> firsts(exec_, {n + 1});
    for (Index room = (is_planar ? 7 : 17) * n + 64; room > 0;) {
      Array<Neighbor, 1> neighbors(exec_, {room});
      Array<double, 1> areas(exec_, {room});
      const CellRecords records{.pool_used = firsts.data() + n,
                                .pool_room = room,
                                .neighbors = neighbors.data(),
                                .areas = areas.data(),
                                .firsts = firsts.data(),
                                .counts = stored.starts.data(),
                                .is_open = stored.is_open.data()};
      carve(records);
      const Index used = fetch(exec_, records.pool_used);
      room = used > room ? used : 0;
      if (room > 0) continue;
      dispatch(exec_, [&]<class Backend>(Backend backend) {
        VoronoiKernels<Backend>::gather(backend, records, stored);
      });
    }
    search_.list.stored = std::move(stored);
    search_.list.reach.longest = rules_.shell;
    return std::move(search_.list);
  }

 private:
  const Executor& exec_;
  Search search_;
  CellRules rules_;
};

void check_dimension(const Frame& frame, std::string_view name) {
  require(frame.cell.dimension == 2 || frame.cell.dimension == 3, name, " has ",
          counted(frame.cell.dimension, "dimension"), ", but Voronoi cells need two or three");
}

}  // namespace

CellList list_voronoi_faces(const Executor& exec, const Frame& frame, const VoronoiOptions& options,
                            std::string_view name) {
  check_dimension(frame, name);
  return Tessellation(exec, frame, options, name).list_faces();
}

VoronoiCells voronoi_cells(const Executor& exec, const Frame& frame,
                           const VoronoiOptions& options) {
  constexpr std::string_view name = "voronoi: the frame";
  validate(NeighborOptions{.voronoi = options});
  check_frame(exec, frame, name);
  check_dimension(frame, name);
  const Index n = frame.positions.size();
  VoronoiCells cells{
      Array<double, 1>(exec, {n}), Array<std::int32_t, 1>(exec, {n}),
      Array<std::int32_t, 2>(exec, {frame.cell.dimension == 3 ? voronoi_orders : 0, n}),
      Array<bool, 1>(exec, {n})};
  if (n == 0) return cells;
  const CellTally tally =
      Tessellation(exec, frame, options, name)
          .carve({cells.volume.data(), cells.faces.data(), cells.index.data(), cells.valid.data()});
  cells.hidden = tally.hidden;
  cells.exposed = tally.exposed;
  return cells;
}

std::vector<std::string> describe_doubts(const VoronoiCells& cells) {
  const Index n = cells.volume.size();
  std::vector<std::string> doubts;
  if (10 * cells.hidden > n) {
    doubts.push_back(
        concat("has ", cells.hidden, " of ", n,
               " particles that larger ones hide (are the radii in the positions' unit?)"));
  }
  if (1000 * cells.exposed > n) {
    doubts.push_back(
        concat("has ", cells.exposed, " of ", n,
               " cells that reach far into empty space, which their volumes include (to mark "
               "them invalid, open an axis with ",
               spelled("periodic"), ")"));
  }
  return doubts;
}

}  // namespace amorpha::particles
