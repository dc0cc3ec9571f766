#include "core/cpu_backend.hpp"
#include "particles/structure/order_impl.hpp"

namespace amorpha::particles {

extern template struct OrderKernels<Cuda>;

std::vector<int> order_degrees(const OrderOptions& options, int dimension) {
  if (options.degrees.empty()) return dimension == 2 ? std::vector{6} : std::vector{4, 6};
  std::vector<int> degrees;
  for (const int degree : options.degrees) {
    require(degree >= 1 && degree <= max_order_degree, "order: a degree is ", degree,
            ", but must be from 1 to ", max_order_degree);
    if (std::ranges::count(degrees, degree) == 0) degrees.push_back(degree);
  }
  return degrees;
}

BondOrder bond_order(const Executor& exec, const Frame& frame, const OrderOptions& options) {
  constexpr std::string_view name = "order: the frame";
  const int dimension = frame.cell.dimension;
  validate(options.neighbors);
  check_frame(exec, frame, name);
  require(dimension == 2 || dimension == 3, name, " has ", counted(dimension, "dimension"),
          ", but bond order needs two or three");
  require(!options.weighted || options.neighbors.voronoi,
          "order: weights by face area need Voronoi neighbours");

  const Index n = frame.positions.size();
  const auto column = [&](bool is_wanted) { return Array<double, 1>(exec, {is_wanted ? n : 0}); };
  BondOrder order{{}, Array<std::int32_t, 1>(exec, {n}), Array<bool, 1>(exec, {n})};
  std::vector<DegreeRecords> degrees;
  std::vector<Array<Triad, 1>> triads;
  int harmonics = 0;
  for (const int l : order_degrees(options, dimension)) {
    OrderOfDegree& found = order.degrees.emplace_back(
        OrderOfDegree{l, column(true), column(options.third_order), column(options.averages),
                      column(options.third_order && options.averages)});
    Degree degree = make_degree(l);
    if (dimension == 3 && options.third_order) {
      degree.triads = triads.emplace_back(uploaded(exec, make_triads(l))).data();
      degree.triad_count = static_cast<int>(triads.back().size());
    }
    degrees.push_back({degree, found.q.data(), found.w.data(), found.q_average.data(),
                       found.w_average.data(), harmonics});
    harmonics += dimension == 2 ? 1 : l + 1;
  }
  if (n == 0) return order;

  const Array<DegreeRecords, 1> on_device = uploaded(exec, degrees);
  Array<Complex, 1> kept(exec, {options.averages ? n * harmonics : 0});
  const OrderRecords records{on_device.data(),   static_cast<int>(degrees.size()),
                             options.weighted,   order.neighbors.data(),
                             order.valid.data(), kept.data(),
                             harmonics};
  dispatch(exec, [&]<class Backend>(Backend backend) {
    if (const int count = options.neighbors.nearest; count > 0 && !options.averages) {
      OrderKernels<Backend>::measure_nearest(
          backend, build_search(exec, frame, goal_for_nearest(count), name), count, records);
    } else {
      OrderKernels<Backend>::measure(backend, build_cell_list(exec, frame, options.neighbors, name),
                                     records);
    }
  });
  return order;
}

}  // namespace amorpha::particles
