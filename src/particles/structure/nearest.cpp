#include "core/cpu_backend.hpp"
#include "particles/structure/nearest_impl.hpp"
#include "particles/structure/stored_bonds.hpp"

namespace amorpha::particles {

extern template struct NearestKernels<Cuda>;

CellList list_nearest(const Executor& exec, const Frame& frame, int count, std::string_view name) {
  Search search = build_search(exec, frame, goal_for_nearest(count), name);
  if (std::ranges::count(search.list.cell.periodic, true) == 0)
    count = static_cast<int>(std::min<Index>(count, search.list.size - 1));
  search.list.stored = dispatch(exec, [&]<class Backend>(Backend backend) {
    return NearestKernels<Backend>::list(backend, search, count);
  });
  search.list.reach.longest = search.scale;
  return std::move(search.list);
}

}  // namespace amorpha::particles
