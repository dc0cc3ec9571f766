#include <cstring>

#include "core/cpu_backend.hpp"
#include "particles/dynamics/traced_frame_impl.hpp"
#include "particles/identity.hpp"

namespace amorpha::particles {

extern template struct TracingKernels<Cuda>;

namespace {

constexpr std::string_view traced_name = "dynamics: the frame";

template <class Traced, class Ids, class Visit>
void for_each_traced_array(Traced& frame, Ids& ids, Visit visit) {
  visit(frame.coordinates);
  visit(ids);
  visit(frame.types);
  visit(frame.rows);
  visit(frame.offsets);
  visit(frame.neighbors);
}

double bytes_of(const TracedFrame& frame) {
  constexpr Index bookkeeping = sizeof(TracedFrame) + 512;
  Index bytes = bookkeeping;
  for_each_traced_array(frame, *frame.ids, [&](const auto& array) {
    bytes += array.size() * Index{sizeof(*array.data())};
  });
  return static_cast<double>(bytes);
}

}  // namespace

TracedFrame trace_frame(const Executor& exec, const Frame& frame, Stamp stamp,
                        View<const std::int32_t, 1> types, const Cell& first,
                        const DynamicsOptions& options) {
  check_frame(exec, frame, traced_name);
  const Index n = frame.positions.size();
  const Cell stored = material_cell(frame.cell);
  require(stored.dimension == first.dimension && stored.periodic == first.periodic, traced_name,
          " has other dimensions or periodic axes than the first");
  if (options.types > 0) {
    require(types.size() == n, traced_name, " has ", n, " particles, but ", types.size(), " types");
    require_on_device(exec, types, traced_name, "the types");
  }
  const CellMatrix vectors = material_cell(frame.unflipped.value_or(frame.cell)).vectors;
  TracedFrame traced;
  traced.header = {.index = stamp.index,
                   .step = stamp.step,
                   .time = stamp.time,
                   .stored = stored,
                   .map = cell_map(first.vectors, vectors),
                   .is_recorded = frame.is_unwrapped || !frame.images.empty(),
                   .is_matched_by_row = frame.ids.empty() || frame.ids_are_rows,
                   .rows_may_move = frame.ids_are_rows};
  traced.name = stamp.place.empty() ? concat("frame ", stamp.index) : std::move(stamp.place);
  const Gathered found = dispatch(exec, [&]<class Backend>(Backend backend) {
    return TracingKernels<Backend>::gather(backend, frame, types, options.types,
                                           cell_map(vectors, first.vectors), traced);
  });
  if (found.has_twins) static_cast<void>(index_ids(exec, frame.ids, traced_name));  // It refuses.
  require(!found.has_bad_position, traced_name, " has a position that is not finite, or past 1e60");
  require(!found.has_bad_type, traced_name, " has a type that is not one of 0 to ",
          options.types - 1);
  traced.header.roster = found.roster;
  traced.header.row_types = found.row_types;

  if (n > 0) {
    dispatch(exec, [&]<class Backend>(Backend backend) {
      TracingKernels<Backend>::find_pilots(backend, traced);
    });
  }
  if (options.cage && n > 0) {
    NeighborList bonds =
        neighbor_list(exec, frame, *options.cage,
                      {.i = false, .shifts = false, .vectors = false, .distances = false});
    traced.offsets = std::move(bonds.offsets);
    traced.neighbors = std::move(bonds.j);
    dispatch(exec, [&]<class Backend>(Backend backend) {
      TracingKernels<Backend>::renumber_neighbors(backend, traced);
    });
  } else {
    traced.rows = {};
  }
  traced.bytes = bytes_of(traced);
  return traced;
}

std::string DynamicsAverage::pack(const Executor& exec, const TracedFrame& frame) {
  std::string bytes;
  bytes.reserve(static_cast<std::size_t>(bytes_of(frame)));
  const auto put = [&](const void* from, Device device, std::size_t count) {
    bytes.resize(bytes.size() + count);
    copy_bytes(exec, from, device, bytes.data() + bytes.size() - count, Device{}, count);
  };
  put(&frame.header, {}, sizeof frame.header);
  for_each_traced_array(frame, *frame.ids, [&]<class T, int Rank>(const Array<T, Rank>& array) {
    put(array.shape().data(), {}, Rank * sizeof(Index));
    put(array.data(), array.device(), static_cast<std::size_t>(array.size()) * sizeof(T));
  });
  return bytes + frame.name;
}

std::shared_ptr<TracedFrame> DynamicsAverage::unpack(const Executor& exec, std::string_view bytes) {
  static_assert(std::is_trivially_copyable_v<TracedHeader>);
  const auto get = [&](void* to, Device device, std::size_t count) {
    require(count <= bytes.size(), "dynamics: a packed frame is cut short");
    copy_bytes(exec, bytes.data(), Device{}, to, device, count);
    bytes.remove_prefix(count);
  };
  auto frame = std::make_shared<TracedFrame>();
  const auto ids = std::make_shared<Array<std::uint64_t, 1>>();
  get(&frame->header, {}, sizeof frame->header);
  for_each_traced_array(*frame, *ids, [&]<class T, int Rank>(Array<T, Rank>& array) {
    std::array<Index, Rank> shape{};
    get(shape.data(), {}, sizeof shape);
    array = Array<T, Rank>(exec, shape);
    get(array.data(), array.device(), static_cast<std::size_t>(array.size()) * sizeof(T));
  });
  frame->ids = ids;
  frame->name = bytes;
  frame->bytes = bytes_of(*frame);
  return frame;
}

}  // namespace amorpha::particles
