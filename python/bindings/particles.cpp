#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <amorpha/particles/measures.hpp>
#include <amorpha/particles/order.hpp>
#include <amorpha/particles/statistics.hpp>
#include <amorpha/particles/strain_stack.hpp>
#include <amorpha/particles/voronoi.hpp>

#include "held_frame.hpp"

namespace amorpha::python {
namespace {

using namespace nb::literals;
using namespace particles;

void bind_inputs(nb::module_& module) {
  nb::class_<Cell>(module, "Cell")
      .def(nb::init<int, CellMatrix, CellVector, std::array<bool, max_dimension>>())
      .def_ro("dimension", &Cell::dimension)
      .def_ro("vectors", &Cell::vectors)
      .def_ro("origin", &Cell::origin)
      .def_ro("periodic", &Cell::periodic);

  using Optional = const std::optional<Input>&;
  nb::class_<HeldFrame>(module, "Frame")
      .def(nb::init<const Input&, const Cell&, const std::optional<Cell>&, Optional, Optional,
                    Optional>(),
           "positions"_a.noconvert(), "cell"_a, "unflipped"_a.none(), "ids"_a.noconvert().none(),
           "types"_a.noconvert().none(), "diameters"_a.noconvert().none())
      .def("describe", &HeldFrame::describe, nb::kw_only(), "images"_a.noconvert().none(),
           "is_unwrapped"_a, "ids_are_rows"_a, "has_origin"_a, "cell_is_assumed"_a, "history"_a);

  nb::enum_<DiameterRule>(module, "DiameterRule")
      .value("none", DiameterRule::none)
      .value("shift", DiameterRule::shift)
      .value("scale", DiameterRule::scale);
  nb::class_<PairCutoff>(module, "PairCutoff").def(nb::init<std::int32_t, std::int32_t, double>());
  nb::class_<VoronoiOptions>(module, "VoronoiOptions").def(nb::init<bool, double, double>());
  nb::class_<NeighborOptions>(module, "NeighborOptions")
      .def(nb::init<double, DiameterRule, std::vector<PairCutoff>, int,
                    std::optional<VoronoiOptions>>());
}

template <class T>
Positions layer_of(const Input& stack, std::size_t layer) {
  const View<const T, 3> all = view_of<T, 3>(stack);
  return View<const T, 2>(all.data() + static_cast<Index>(layer) * stack.stride(0),
                          {all.extent(1), all.extent(2)}, {all.strides()[1], all.strides()[2]},
                          all.device());
}

void bind_strain(nb::module_& module) {
  nb::enum_<Match>(module, "Match")
      .value("auto", Match::automatic)
      .value("id", Match::id)
      .value("row", Match::row);
  const nb::class_<StrainReference> opaque(module, "StrainReference");
  // A reference frees its memory on the executor's stream, so it keeps the executor alive.
  module.def(
      "prepare_reference",
      [](const Executor& exec, const HeldFrame& reference, const NeighborOptions& neighbors,
         bool sums, bool from_current, bool remove_cell_strain, bool displacements,
         int min_neighbors, Match match, bool check_cells) {
        const StrainOptions options{
            .cutoff = neighbors.cutoff,
            .normalize = sums ? Normalize::sum : Normalize::mean,
            .diameter_rule = neighbors.diameter_rule,
            .pair_cutoffs = neighbors.pair_cutoffs,
            .neighbors_from = from_current ? NeighborsFrom::current : NeighborsFrom::reference,
            .remove_cell_strain = remove_cell_strain,
            .displacements = displacements,
            .min_neighbors = min_neighbors,
            .match = match,
            .check_cells = check_cells,
            .nearest = neighbors.nearest,
            .voronoi = neighbors.voronoi};
        return run_released(exec, [&] { return StrainReference(exec, reference.frame, options); });
      },
      "exec"_a, "reference"_a, "neighbors"_a, nb::kw_only(), "sums"_a, "from_current"_a,
      "remove_cell_strain"_a, "displacements"_a, "min_neighbors"_a, "match"_a, "check_cells"_a,
      nb::keep_alive<0, 1>());
  module.def("local_strain",
             [](const Executor& exec, const StrainReference& reference, const HeldFrame& current) {
               LocalStrain strain =
                   run_released(exec, [&] { return local_strain(exec, reference, current.frame); });
               std::vector<std::string> doubts = describe_doubts(strain);
               return std::tuple(results_of(strain.d2min, strain.gradient, strain.neighbors,
                                            strain.valid, strain.nonaffine_displacement),
                                 strain.missing_from_current, strain.missing_from_reference,
                                 strain.affine_gradient, std::move(doubts));
             });

  // The frames differ from the first only in their positions and, if any are given, their cells.
  module.def(
      "local_strains",
      [](const Executor& exec, const StrainReference& reference, const HeldFrame& first,
         const Input& positions, const std::vector<Cell>& cells) {
        std::vector<Frame> frames(positions.shape(0), first.frame);
        for (std::size_t k = 0; k < frames.size(); ++k) {
          frames[k].positions = positions.dtype() == nb::dtype<float>()
                                    ? layer_of<float>(positions, k)
                                    : layer_of<double>(positions, k);
          if (!cells.empty()) frames[k].cell = cells.at(k);
        }
        StrainStack stack =
            run_released(exec, [&] { return local_strains(exec, reference, frames); });
        std::vector<CellMatrix> affine(frames.size());
        std::ranges::transform(stack.frames, affine.begin(), &LocalStrain::affine_gradient);
        return std::tuple(results_of(stack.d2min, stack.gradient, stack.neighbors, stack.valid,
                                     stack.nonaffine_displacement),
                          stack.frames.at(0).missing_from_current,
                          stack.frames[0].missing_from_reference, std::move(affine),
                          std::move(stack.doubts));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert(), nb::arg());

  const auto bind_measure = [&](const char* name, auto measure) {
    module.def(
        name,
        [measure](const Executor& exec, const Input& gradient) {
          return result_of(
              run_released(exec, [&] { return measure(exec, view_of<double, 3>(gradient)); }));
        },
        nb::arg(), nb::arg().noconvert());
  };
  bind_measure("green_strain", green_strain);
  bind_measure("shear_strain", shear_strain);
  bind_measure("volumetric_strain", volumetric_strain);
  module.def(
      "polar_decomposition",
      [](const Executor& exec, const Input& gradient) {
        PolarDecomposition polar = run_released(
            exec, [&] { return polar_decomposition(exec, view_of<double, 3>(gradient)); });
        return results_of(polar.rotation, polar.stretch);
      },
      nb::arg(), nb::arg().noconvert());
}

void bind_neighborhoods(nb::module_& module) {
  module.def(
      "neighbor_list", [](const Executor& exec, const HeldFrame& held,
                          const NeighborOptions& options, std::array<bool, 6> wanted, bool half) {
        const ListOptions outputs{wanted[0], wanted[1], wanted[2], wanted[3],
                                  wanted[4], half,      wanted[5]};
        NeighborList list =
            run_released(exec, [&] { return neighbor_list(exec, held.frame, options, outputs); });
        return results_of(list.i, list.j, list.shifts, list.vectors, list.distances, list.areas,
                          list.offsets);
      });
  module.def("suggest_cutoff", [](const Executor& exec, const HeldFrame& held) {
    return run_released(exec, [&] { return suggest_cutoff(exec, held.frame); });
  });
  module.def(
      "find_clusters",
      [](const Executor& exec, const HeldFrame& held, const Input& values, const Input& selected,
         double threshold, const NeighborOptions& options) {
        Clusters clusters = run_released(exec, [&] {
          return find_clusters(exec, held.frame, view_of<double, 1>(values),
                               view_of<bool, 1>(selected), threshold, options);
        });
        return results_of(clusters.labels, clusters.sizes);
      },
      nb::arg(), nb::arg(), nb::arg().noconvert(), nb::arg().noconvert(), nb::arg(), nb::arg());
}

void bind_structure(nb::module_& module) {
  module.def("voronoi",
             [](const Executor& exec, const HeldFrame& held, const NeighborOptions& rule) {
               VoronoiCells cells = run_released(
                   exec, [&] { return voronoi_cells(exec, held.frame, rule.voronoi.value()); });
               std::vector<std::string> doubts = describe_doubts(cells);
               return std::tuple(results_of(cells.volume, cells.faces, cells.index, cells.valid),
                                 std::move(doubts));
             });
  module.def("bond_order", [](const Executor& exec, const HeldFrame& held,
                              const NeighborOptions& rule, const std::vector<int>& degrees,
                              bool weighted, bool third_order, bool averages) {
    BondOrder order = run_released(exec, [&] {
      return bond_order(exec, held.frame, {rule, degrees, weighted, third_order, averages});
    });
    std::vector<std::tuple<int, std::tuple<Result, Result, Result, Result>>> by_degree;
    by_degree.reserve(order.degrees.size());
    for (OrderOfDegree& found : order.degrees) {
      by_degree.emplace_back(found.degree,
                             results_of(found.q, found.w, found.q_average, found.w_average));
    }
    return std::tuple(std::move(by_degree), results_of(order.neighbors, order.valid));
  });
}

}  // namespace

void bind_particles(nb::module_& module) {
  bind_inputs(module);
  bind_strain(module);
  bind_neighborhoods(module);
  bind_structure(module);
}

}  // namespace amorpha::python
