#include "workflow/runner/reference_results.hpp"

#include <limits>

#include "io/frame_arrays.hpp"
#include "particles/fields/rows.hpp"

namespace amorpha::workflow {
namespace {

template <class T, int Rank>
FieldValues in_rows(const Executor& exec, View<const std::int32_t, 1> rows,
                    const Array<T, Rank>& values) {
  constexpr Index size = sizeof(T);
  auto shape = values.shape();
  Index width = 1;
  for (int axis = 1; axis < Rank; ++axis) width *= shape[axis];
  const View<const T, 2> flat(values.data(), {shape[0], width}, {width * size, size},
                              values.device());
  shape[0] = rows.size();
  Array<T, Rank> joined(exec, shape);
  const T missing = std::is_floating_point_v<T> ? std::numeric_limits<T>::quiet_NaN() : T{};
  particles::gather_or_fill(exec, rows, flat, missing, joined.data());
  return joined;
}

}  // namespace

ReferenceResults::ReferenceResults(const Executor& exec, const io::Snapshot& reference,
                                   bool matches_rows, std::map<std::size_t, Results> parts)
    : matches_rows_(matches_rows), parts_(std::move(parts)) {
  Upload upload(exec);
  ids_ = particles::index_ids(
      exec,
      matches_rows ? upload(io::row_numbers(exec, reference.size())) : upload(reference.ids.view()),
      reference.header.place);
  for (auto& [place, part] : parts_) {
    if (!part.fields.contains("valid"))
      part.fields["valid"] = particles::all_flags(exec, reference.size());
    for (auto& [name, values] : part.fields)
      std::visit([&](auto& array) { io::move_to(exec, exec, array); }, values);
  }
}

void ReferenceResults::join(const Executor& exec, const Frames& frames,
                            std::vector<Results>& parts) const {
  Upload upload(exec);
  const particles::Matches matches = particles::match_ids(
      exec,
      matches_rows_ ? upload(io::row_numbers(exec, frames.current.size())) : frames.on_device.ids,
      ids_);
  for (const auto& [place, part] : parts_) {
    Results& joined = parts.at(place) = {.scalars = part.scalars,
                                         .sums = part.sums,
                                         .texts = part.texts,
                                         .tables = part.tables,
                                         .warning = part.warning,
                                         .left_out = part.left_out,
                                         .failure = part.failure,
                                         .kept = part.kept};
    const auto join_field = [&](const auto& array) {
      return in_rows(exec, matches.rows.view(), array);
    };
    for (const auto& [name, values] : part.fields)
      joined.fields[name] = std::visit(join_field, values);
  }
}

}  // namespace amorpha::workflow
