#include <algorithm>
#include <amorpha/particles/neighbors.hpp>
#include <amorpha/workflow/survey.hpp>

namespace amorpha::workflow {

TrajectorySurvey survey(const Executor& exec, io::Trajectory& trajectory,
                        const Reporter& reporter) {
  constexpr std::size_t most_listed_flips = 10;
  TrajectorySurvey result;
  const std::optional<io::RawFrame> raw = trajectory.read(exec, 0);
  if (!raw) return result;
  const io::Snapshot first = raw->parse(exec);
  result.first = result.last = first.header;
  result.fewest_particles = result.most_particles = first.size();
  result.suggested_cutoff = particles::suggest_cutoff(exec, first.view());
  for (const io::TypeCount& type : first.count_types(exec))
    result.types.emplace_back(type.name, type.count);

  for (result.frames = 1; auto header = trajectory.header(exec, result.frames); ++result.frames) {
    result.fewest_particles = std::min(result.fewest_particles, header->count);
    result.most_particles = std::max(result.most_particles, header->count);
    if (header->flipped) ++result.flips;
    if (header->flipped && result.first_flips.size() < most_listed_flips) {
      result.first_flips.push_back(header->index);
    }
    result.last = std::move(*header);
    reporter.progress({.frames = result.frames + 1, .fraction = trajectory.fraction_read()});
  }
  result.last.cell.dimension = result.last.unflipped.dimension = first.dimension();
  return result;
}

}  // namespace amorpha::workflow
