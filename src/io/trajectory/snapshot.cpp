#include <algorithm>
#include <amorpha/io/trajectory.hpp>
#include <map>

#include "core/cpu_backend.hpp"
#include "io/at_place.hpp"
#include "io/text.hpp"

namespace amorpha::io {
namespace {

template <class T, int Rank>
void keep_rows(Array<T, Rank>& values, const std::vector<Index>& rows) {
  if (values.empty()) return;
  auto shape = values.shape();
  const Index width = values.size() / shape[0];
  shape[0] = std::ssize(rows);
  Array<T, Rank> kept(Executor::cpu(1), shape);
  T* to = kept.data();
  for (const Index row : rows) to = std::copy_n(values.data() + row * width, width, to);
  values = std::move(kept);
}

void keep_rows(Labels& labels, const std::vector<Index>& rows) { keep_rows(labels.codes, rows); }

/// One particle says nothing about a plane.
bool has_constant_z(const Array<double, 2>& positions) {
  for (Index row = 1; row < positions.extent(0); ++row) {
    if (positions(row, 2) != positions(0, 2)) return false;
  }
  return positions.extent(0) > 1;
}

/// Otherwise a layer at constant z does not repeat in its own plane.
bool has_level_base(const particles::Cell& cell) {
  return cell.vectors[0][2] == 0.0 && cell.vectors[1][2] == 0.0;
}

template <class T>
void drop_third_column(const Executor& exec, Array<T, 2>& values) {
  if (values.extent(1) != 3) return;
  Array<T, 2> flat(exec, {values.extent(0), 2});
  for_each(Cpu{exec}, values.extent(0), [from = values.data(), to = flat.data()](Index row) {
    std::copy_n(from + 3 * row, 2, to + 2 * row);
  });
  values = std::move(flat);
}

Array<std::int32_t, 2> with_zero_z(const Executor& exec, const Array<std::int32_t, 2>& images) {
  Array<std::int32_t, 2> wide(exec, {images.extent(0), 3});
  for_each(Cpu{exec}, images.extent(0), [&](Index row) {
    for (Index a = 0; a < 3; ++a) wide(row, a) = a < 2 ? images(row, a) : 0;
  });
  return wide;
}

void drop_z(const Executor& exec, Snapshot& frame) {
  drop_third_column(exec, frame.positions);
  drop_third_column(exec, frame.images);
  frame.header.cell.dimension = frame.header.unflipped.dimension = 2;
}

void settle_dimension(const Executor& exec, Snapshot& frame, const ParseOptions& options) {
  frame.is_planar =
      frame.is_planar || (has_level_base(frame.header.cell) && has_constant_z(frame.positions));
  if (options.must_be_planar && !frame.is_planar && frame.size() > 1) {
    throw FormatError(concat(frame.header.place,
                             ": z varies in this frame, but was constant in the first "
                             "one read, which made the run 2D; give the dimension, 2 or 3"));
  }
  if (options.dimension == 2 || (options.dimension == 0 && frame.is_planar)) drop_z(exec, frame);
  // A record that leaves out a periodic z is none.
  if (frame.images.extent(1) == 2 && frame.dimension() == 3) {
    frame.images =
        frame.header.cell.periodic[2] ? Array<std::int32_t, 2>{} : with_zero_z(exec, frame.images);
  }
}

}  // namespace

template <class T>
Array<T, 1> numbers_of(const Executor& exec, const Column& column) {
  const auto convert = [&](const auto& values) {
    const auto copy =
        values.device().is_cuda() ? std::optional(to_host(exec, values.view())) : std::nullopt;
    Array<T, 1> numbers(exec.host(), values.shape());
    const auto* first = copy ? copy->data() : values.data();
    std::transform(first, first + values.size(), numbers.data(),
                   [](auto value) { return static_cast<T>(value); });
    return numbers;
  };
  return std::visit(
      [&](const auto& values) {
        if constexpr (requires { values.codes; }) {
          require(values.names.empty(), "the column ", excerpt(column.name), " holds text");
          return convert(values.codes);
        } else {
          return convert(values);
        }
      },
      column.values);
}

template Array<double, 1> numbers_of(const Executor&, const Column&);
template Array<bool, 1> numbers_of(const Executor&, const Column&);

Snapshot RawFrame::parse(const Executor& exec, const ParseOptions& options) const {
  require(options.dimension == 0 || options.dimension == 2 || options.dimension == 3,
          "the dimension is ", options.dimension, ", but files hold 2 or 3");
  const Executor host = exec.host();
  Snapshot frame = parser_(header_.is_supplied ? exec : host, options);
  frame.header = header_;
  if (!frame.has_ids && options.number_rows) {
    frame.ids = Array<std::int64_t, 1>(host, {frame.size()});
    for_each(Cpu{host}, frame.size(), [ids = frame.ids.data()](Index row) { ids[row] = row + 1; });
  }
  if (!header_.is_supplied) settle_dimension(host, frame, options);
  at_place(header_, [&] { particles::validate(frame.header.cell); });
  return frame;
}

particles::Frame Snapshot::view() const {
  return {.positions = positions.view(),
          .cell = header.cell,
          .unflipped = header.unflipped,
          .ids = ids.view(),
          .types = types.codes.view(),
          .diameters = diameters.view(),
          .images = images.view(),
          .is_unwrapped = is_unwrapped,
          .ids_are_rows = !has_ids && !has_fixed_rows,
          .has_origin = header.has_origin,
          .cell_is_assumed = header.cell_was_given,
          .history = header.history};
}

std::optional<std::int32_t> Snapshot::type_code(std::string_view type) const {
  if (types.names.empty()) {
    const std::optional<std::int64_t> number = parse_integer(type);
    if (!number || !std::in_range<std::int32_t>(*number)) return std::nullopt;
    return static_cast<std::int32_t>(*number);
  }
  const auto found = std::ranges::find(types.names, type);
  if (found == types.names.end()) return std::nullopt;
  return static_cast<std::int32_t>(found - types.names.begin());
}

std::vector<TypeCount> Snapshot::count_types() const {
  std::map<std::int32_t, Index> counts;
  std::array<Index, 64> usual{};  // Spares most rows the search of the map.
  for (Index row = 0; row < types.codes.size(); ++row) {
    const std::int32_t code = types.codes(row);
    ++(code >= 0 && code < std::ssize(usual) ? usual[code] : counts[code]);
  }
  for (std::int32_t code = 0; code < std::ssize(usual); ++code) {
    if (usual[code] > 0) counts[code] = usual[code];
  }
  std::vector<TypeCount> result;
  result.reserve(counts.size());
  for (const auto& [code, count] : counts) {
    result.push_back({code,
                      types.names.empty() ? std::to_string(code)
                                          : types.names.at(static_cast<std::size_t>(code)),
                      count});
  }
  return result;
}

Array<bool, 1> Snapshot::has_type(const std::vector<std::string>& wanted) const {
  if (types.codes.size() != size()) {
    throw FormatError(concat(header.place, ": the frame has no types to select by"));
  }
  std::vector<std::int32_t> codes;
  for (const std::string& type : wanted) {
    if (const auto code = type_code(type)) codes.push_back(*code);
  }
  Array<bool, 1> result(Executor::cpu(1), {size()});
  for (Index row = 0; row < size(); ++row) {
    result(row) = std::ranges::find(codes, types.codes(row)) != codes.end();
  }
  return result;
}

void Snapshot::keep(View<const bool, 1> kept) {
  require(kept.size() == size(), "Snapshot::keep: there are ", size(), " particles, but ",
          kept.size(), " flags");
  std::vector<Index> rows;
  for (Index row = 0; row < size(); ++row) {
    if (kept(row)) rows.push_back(row);
  }
  keep_rows(positions, rows);
  keep_rows(ids, rows);
  keep_rows(types, rows);
  keep_rows(diameters, rows);
  keep_rows(images, rows);
  for (Column& column : columns) {
    std::visit([&](auto& values) { keep_rows(values, rows); }, column.values);
  }
  for (PackedColumns& packed : packed_columns) {
    std::visit([&](auto& values) { keep_rows(values, rows); }, packed.values);
  }
  header.count = size();
}

}  // namespace amorpha::io
