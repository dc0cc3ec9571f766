#include <optional>

#include "core/cpu_backend.hpp"
#include "particles/identity.hpp"
#include "particles/strain_impl.hpp"

namespace amorpha::particles {

extern template struct StrainKernels<Cuda>;

struct StrainReference::Data {
  StrainOptions options;
  Device device;
  Index size = 0;
  Cell stored;
  Cell unflipped;
  std::optional<IdIndex> ids;
  CellList list;               ///< If neighbours come from the reference.
  Array<double, 2> positions;  ///< If they come from the current frame.
};

namespace {

constexpr std::string_view reference_name = "local_strain: the reference frame";
constexpr std::string_view current_name = "local_strain: the current frame";

/// A frame without particles has all the ids it needs.
std::optional<IdIndex> index_if_present(const Executor& exec, const Frame& frame,
                                        std::string_view name) {
  if (frame.ids.empty() && !frame.positions.empty()) return std::nullopt;
  return index_ids(exec, frame.ids, name);
}

void check_compatible(const Executor& exec, const StrainReference::Data& reference,
                      const Frame& current) {
  require(exec.device() == reference.device, "local_strain: the reference was prepared on ",
          reference.device.name(), ", but the executor runs on ", exec.device().name());
  check_frame(exec, current, current_name);
  const int dimension = reference.stored.dimension;
  require(current.cell.dimension == dimension, "local_strain: the reference frame has ", dimension,
          " dimensions, but the current frame has ", current.cell.dimension);
  for (int a = 0; a < dimension; ++a) {
    require(current.cell.periodic[a] == reference.stored.periodic[a], "local_strain: axis ", a,
            " is periodic in one frame and open in the other");
  }
}

}  // namespace

StrainReference::StrainReference(const Executor& exec, const Frame& reference,
                                 const StrainOptions& options) {
  validate(options.neighbor_options());
  check_frame(exec, reference, reference_name);
  auto data = std::make_shared<Data>();
  data->options = options;
  data->device = exec.device();
  data->size = reference.positions.size();
  data->stored = completed(reference.cell);
  data->unflipped = completed(reference.unflipped.value_or(reference.cell));
  data->ids = index_if_present(exec, reference, reference_name);
  if (options.neighbors_from == NeighborsFrom::reference) {
    data->list = build_cell_list(exec, reference, options.neighbor_options(), reference_name);
  } else {
    check_positions(exec, reference, reference_name);
    data->positions = dispatch(exec, [&]<class Backend>(Backend backend) {
      return StrainKernels<Backend>::copy_positions(backend, reference.positions);
    });
  }
  data_ = std::move(data);
}

LocalStrain local_strain(const Executor& exec, const StrainReference& prepared,
                         const Frame& current) {
  const StrainReference::Data& reference = prepared.data();
  check_compatible(exec, reference, current);
  const Index n = current.positions.size();
  const std::optional<IdIndex> ids = index_if_present(exec, current, current_name);
  const bool by_id = ids && reference.ids;
  require(by_id || n == reference.size, "local_strain: the reference frame has ", reference.size,
          " particles and the current frame ", n, "; without ids in both, the counts must agree");

  const bool bins_current = reference.options.neighbors_from == NeighborsFrom::current;
  CellList current_list;
  if (bins_current) {
    current_list =
        build_cell_list(exec, current, reference.options.neighbor_options(), current_name);
  } else {
    check_positions(exec, current, current_name);
  }
  const CellList& list = bins_current ? current_list : reference.list;

  Matches matches{.rows = {}, .found = n};
  if (by_id) {
    matches = bins_current ? match_ids(exec, *ids, list.rows.view(), *reference.ids)
                           : match_ids(exec, *reference.ids, list.rows.view(), *ids);
  }

  const Cell unflipped = completed(current.unflipped.value_or(current.cell));
  const StrainProblem problem{
      .list = list,
      .binned_unflipped = bins_current ? unflipped : reference.unflipped,
      .other_stored = bins_current ? reference.stored : completed(current.cell),
      .other_unflipped = bins_current ? reference.unflipped : unflipped,
      .other_positions = bins_current ? Positions(reference.positions.view()) : current.positions,
      .other_rows = by_id ? matches.rows.data() : list.rows.data(),
      .result_size = n,
      .all_matched = matches.found == n,
      .options = reference.options};
  LocalStrain result = dispatch(exec, [&]<class Backend>(Backend backend) {
    return StrainKernels<Backend>::solve(backend, problem);
  });
  result.missing_from_current = reference.size - matches.found;
  result.missing_from_reference = n - matches.found;
  return result;
}

LocalStrain local_strain(const Executor& exec, const Frame& reference, const Frame& current,
                         const StrainOptions& options) {
  return local_strain(exec, StrainReference(exec, reference, options), current);
}

}  // namespace amorpha::particles
