#include "workflow/frames/window.hpp"

#include <algorithm>
#include <amorpha/particles/time_average.hpp>
#include <amorpha/workflow/analysis.hpp>

#include "io/frame_arrays.hpp"
#include "io/text.hpp"
#include "io/trajectory/history.hpp"

namespace amorpha::workflow {
namespace {

/// A copy where the original lies.
template <class T, int Rank>
Array<T, Rank> copy_of(const Executor& exec, const Array<T, Rank>& values) {
  return to_device(io::executor_for(exec, values.device()), values.view());
}

io::Labels copy_of(const Executor& exec, const io::Labels& labels) {
  return {copy_of(exec, labels.codes), labels.names};
}

io::Snapshot with_positions(const Executor& exec, const io::Snapshot& frame,
                            Array<double, 2> positions) {
  io::move_to(exec, io::executor_for(exec, frame.positions.device()), positions);
  std::vector<io::Column> columns;
  for (const io::Column& column : frame.columns) {
    std::visit([&](const auto& values) { columns.push_back({column.name, copy_of(exec, values)}); },
               column.values);
  }
  return {.header = frame.header,
          .positions = std::move(positions),
          .ids = copy_of(exec, frame.ids),
          .types = copy_of(exec, frame.types),
          .diameters = copy_of(exec, frame.diameters),
          .images = copy_of(exec, frame.images),
          .columns = std::move(columns),
          .packed_columns = {},
          .has_ids = frame.has_ids,
          .has_fixed_rows = frame.has_fixed_rows,
          .ids_follow_rows = frame.ids_follow_rows,
          .is_unwrapped = frame.is_unwrapped,
          .types_are_species = frame.types_are_species};
}

/// The last frame comes first, as other threads may be parsing the earlier ones for their windows.
std::vector<const io::Snapshot*> parse_window(const Executor& exec, const Window& window,
                                              const std::vector<std::string>& types,
                                              io::ParseOptions options) {
  std::vector<const io::Snapshot*> frames(window.size());
  for (std::size_t k = window.size(); k-- > 0;)
    frames[k] = &window[k]->parsed(exec, types, options);
  const auto is_3d = [](const io::Snapshot* frame) { return frame->dimension() == 3; };
  if (options.dimension != 0 || window[0]->header().is_supplied ||
      std::ranges::none_of(frames, is_3d))
    return frames;
  options.dimension = 3;  // A sheet may be flat in its first frames.
  for (std::size_t k = 0; k < window.size(); ++k) {
    if (is_3d(frames[k])) continue;
    window[k]->forget();
    frames[k] = &window[k]->parsed(exec, types, options);
  }
  return frames;
}

}  // namespace

io::Snapshot Averager::average(const Executor& exec, const Window& window,
                               const std::vector<std::string>& types,
                               io::ParseOptions options) const {
  constexpr int most_warnings = 3;
  const io::FrameHeader& first = window.front()->header();
  const io::FrameHeader& last = window.back()->header();
  if (last.last_unknown_flip != first.last_unknown_flip && last.last_unknown_flip)
    throw UsageError(io::describe_unknown_flip(last.place, *last.last_unknown_flip));
  // An analysis that follows particles itself says whether their images are to be trusted.
  options.images |= !reading_.tracks_particles() && reading_.images == particles::Images::recorded;
  const std::vector<const io::Snapshot*> parsed = parse_window(exec, window, types, options);
  const io::Snapshot& central = *parsed[particles::window_center(std::ssize(parsed))];

  Upload upload(exec);
  std::vector<particles::Frame> frames;
  frames.reserve(parsed.size());
  for (const io::Snapshot* frame : parsed) frames.push_back(upload(*frame));
  const std::string name =
      concat(central.header.place, ": the window of frames ", first.index, " to ", last.index);
  particles::AveragedPositions mean;
  try {
    mean = particles::average_positions(exec, frames, {.match = reading_.match});
  } catch (const InvalidArgument& error) {
    throw FormatError(concat(name, " cannot be averaged: ", error.what()));
  }
  if (const std::vector<std::string> doubts = describe_doubts(mean); !doubts.empty()) {
    if (const int given = ++warnings_; given <= most_warnings) {
      warn_(concat(name, " ", io::joined(doubts, " and "),
                   given == most_warnings ? " (no more of these are shown)" : ""));
    }
  }
  io::Snapshot averaged = with_positions(exec, central, std::move(mean.positions));
  averaged.is_planar = std::ranges::all_of(parsed, &io::Snapshot::is_planar);
  return averaged;
}

}  // namespace amorpha::workflow
