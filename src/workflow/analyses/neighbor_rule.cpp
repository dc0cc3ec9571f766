#include "workflow/analyses/neighbor_rule.hpp"

#include <amorpha/core/spelling.hpp>
#include <amorpha/io/table_writer.hpp>

#include "core/small_factorizations.hpp"
#include "io/at_place.hpp"
#include "io/text.hpp"
#include "particles/lattice.hpp"
#include "particles/reach.hpp"
#include "workflow/analyses/types.hpp"

namespace amorpha::workflow {

using particles::DiameterRule;

/// A first shell, for a frame whose density is not known.
constexpr double usual_neighbors = 15.0;

double neighbors_within(double reach, const io::FrameHeader& frame) {
  const double volume = std::abs(invert(particles::head<3>(frame.cell.vectors)).determinant);
  const double count = 4.2 * reach * reach * reach * static_cast<double>(frame.count) / volume;
  return count < particles::max_neighbors ? count : usual_neighbors;
}

std::string warning_of(const io::FrameHeader& frame, const std::vector<std::string>& doubts) {
  if (doubts.empty()) return "";
  return concat(frame.place, frame.is_supplied ? "" : concat(": frame ", frame.index), " ",
                io::joined(doubts, " and "));
}

void NeighborRule::declare(Options& options) {
  options.add(
      "cutoff", [this](const std::string& text) { read_cutoffs(text); },
      [this] { return cutoffs_as_text(); }, "R",
      "Neighbor radius; by pair of types as 1-1=1.4,1-2=1.2, with R for the rest");
  options.choice("diameter-rule", options_.diameter_rule,
                 {{"shift", DiameterRule::shift}, {"scale", DiameterRule::scale}},
                 "Let the cutoff follow the particles' diameters");
  options.add("nearest", &options_.nearest, "K", "In place of a cutoff: the K nearest particles")
      .within(1, particles::max_nearest)
      .excludes("cutoff");
  options.add("voronoi", &is_voronoi_, "", "In place of a cutoff: those that share a Voronoi face");
  add_cell_options(options, "voronoi");
}

void NeighborRule::declare_cells(Options& options) {
  is_voronoi_ = true;
  add_cell_options(options, "");
}

void NeighborRule::add_cell_options(Options& options, const std::string& needed) {
  options.add("radical", &cells_.radical, "", "Radical cells, by the column radius or diameter")
      .needs(needed);
  options
      .add(
          "radii", [this](const std::string& text) { read_radii(text); },
          [this] { return radii_as_text(); }, "LIST", "Radical cells, by type as 1=1.28,2=1.6")
      .needs(needed);
  options.add("min-face", &cells_.min_face, "A", "Smaller Voronoi faces do not count")
      .at_least(0)
      .needs(needed);
  options.add("min-edge", &cells_.min_edge, "L", "Shorter Voronoi edges do not count")
      .at_least(0)
      .needs(needed);
}

void NeighborRule::read_radii(const std::string& text) {
  radii_.clear();
  for (const std::string& item : split(text)) {
    const std::vector<std::string> parts = split(item, '=');
    require(parts.size() == 2, spelled("radii"), " has ", io::excerpt(item),
            ", but a type's radius is written as ", worded("1=1.28", "{1: 1.28}"),
            "; for a column of the input, call it radius with ", spelled("rename"), " and pass ",
            spelled("radical"));
    const double radius = positive_number("radii", parts[1]);
    require(radii_.emplace(parts[0], radius).first->second == radius, "type ", parts[0],
            " has two radii");
  }
}

std::string NeighborRule::radii_as_text() const {
  std::vector<std::string> parts;
  parts.reserve(radii_.size());
  for (const auto& [type, radius] : radii_)
    parts.push_back(type + "=" + io::format_real(radius, 0));
  return io::joined(parts, ",");
}

void NeighborRule::read_cutoffs(const std::string& text) {
  options_.cutoff = 0.0;
  options_.pair_cutoffs.clear();
  types_.clear();
  for (const std::string& item : split(text)) {
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos) {
      require(options_.cutoff == 0.0, spelled("cutoff"),
              " has two plain cutoffs; write decimals with a point");
      options_.cutoff = positive_number("cutoff", item);
      continue;
    }
    const std::vector<std::string> pair = split(item.substr(0, equals), '-');
    require(pair.size() == 2, spelled("cutoff"), " has '", item,
            "', but a pair's cutoff is written as ", worded("1-2=1.25", "{(1, 2): 1.25}"));
    for (const std::string& type : pair) {
      if (std::ranges::count(types_, type) == 0) types_.push_back(type);
    }
    const particles::PairCutoff given{code_of(pair[0]), code_of(pair[1]),
                                      positive_number("cutoff", item.substr(equals + 1))};
    const particles::PairCutoff* earlier = find_pair(given.first, given.second);
    require(earlier == nullptr || earlier->cutoff == given.cutoff, "types ", pair[0], " and ",
            pair[1], " have two cutoffs");
    options_.pair_cutoffs.push_back(given);
  }
}

std::string NeighborRule::cutoffs_as_text() const {
  std::vector<std::string> parts;
  if (options_.cutoff != 0.0) parts.push_back(io::format_real(options_.cutoff, 0));
  for (const auto& [a, b, cutoff] : options_.pair_cutoffs) {
    parts.push_back(concat(types_.at(a), "-", types_.at(b), "=", io::format_real(cutoff, 0)));
  }
  return io::joined(parts, ",");
}

std::int32_t NeighborRule::code_of(const std::string& type) const {
  return static_cast<std::int32_t>(std::ranges::find(types_, type) - types_.begin());
}

const particles::PairCutoff* NeighborRule::find_pair(std::int32_t a, std::int32_t b) const {
  const auto found = std::ranges::find_if(options_.pair_cutoffs, [&](const auto& pair) {
    return std::minmax(pair.first, pair.second) == std::minmax(a, b);
  });
  return found == options_.pair_cutoffs.end() ? nullptr : &*found;
}

void NeighborRule::validate() {
  cells_.radical |= !radii_.empty();
  if (is_voronoi_) options_.voronoi = cells_;
  require(!is_voronoi_ || (options_.nearest == 0 && cutoffs_as_text().empty()), spelled("voronoi"),
          " excludes ", spelled(options_.nearest > 0 ? "nearest" : "cutoff"));
  require(options_.is_by_cutoff() || options_.diameter_rule == DiameterRule::none,
          spelled("diameter-rule"), " needs ", spelled("cutoff"));
  if (is_given()) particles::validate(options_);
}

bool NeighborRule::is_given() const {
  return !cutoffs_as_text().empty() || options_.nearest > 0 || is_voronoi_;
}

void NeighborRule::require_sizes(const io::Snapshot& frame) const {
  if (!needs().diameters || frame.diameters.size() == frame.size()) return;
  throw FormatError(concat(frame.header.place, ": ",
                           spelled(is_voronoi_ ? "radical" : "diameter-rule"),
                           " needs a column named 'diameter' or 'radius'",
                           is_voronoi_ ? "; or give " + spelled("radii") + " by type" : ""));
}

void NeighborRule::require_given(const Executor& exec, const io::Snapshot& frame) const {
  if (is_given()) return;
  const Array<double, 2> positions = to_host(exec, frame.positions.view());
  const std::optional<double> cutoff = io::at_place(frame.header, [&] {
    return particles::suggest_cutoff(exec,
                                     {.positions = positions.view(), .cell = frame.header.cell});
  });
  const std::string shown = io::format_real(cutoff.value_or(0.0), 3);
  throw UsageError(
      concat(spelled("cutoff"), " is required; ",
             cutoff ? concat("try ", spelled("cutoff", shown, shown),
                             ", the first minimum of g(r) in the reference frame")
                    : "the first minimum of g(r) is the usual choice, but this frame shows none",
             "; or pass ", spelled("nearest", "K", "K"), " or ", spelled("voronoi")));
}

double NeighborRule::expected_neighbors(const io::FrameHeader& frame) const {
  if (!options_.is_by_cutoff()) return is_voronoi_ ? usual_neighbors : options_.nearest;
  double reach = options_.cutoff;
  for (const particles::PairCutoff& pair : options_.pair_cutoffs)
    reach = std::max(reach, pair.cutoff);
  return options_.diameter_rule == DiameterRule::scale ? usual_neighbors
                                                       : neighbors_within(reach, frame);
}

double NeighborRule::search_seconds() const {
  return is_voronoi_ ? 3e-6 : 30e-9 * options_.nearest;
}

Needs NeighborRule::needs() const {
  Needs needs{.diameters = options_.diameter_rule != DiameterRule::none ||
                           (is_voronoi_ && cells_.radical && radii_.empty()),
              .types = types_};
  for (const auto& [type, radius] : radii_) needs.types.push_back(type);
  return needs;
}

Array<std::int32_t, 1> NeighborRule::codes(const Executor& exec, const io::Snapshot& frame) const {
  if (types_.empty()) return {};
  const std::vector<io::TypeCount> present = frame.count_types(exec);
  return type_values<std::int32_t>(exec, frame, present, [&](const io::TypeCount& type) {
    for (std::size_t k = 0; options_.cutoff == 0.0 && k < present.size(); ++k) {
      if (find_pair(code_of(type.name), code_of(present[k].name)) != nullptr) continue;
      throw UsageError(concat(frame.header.place, ": no cutoff is given between types ", type.name,
                              " and ", present[k].name,
                              "; add one, or a plain cutoff for all other pairs"));
    }
    return code_of(type.name);
  });
}

particles::Frame NeighborRule::applied(const Executor& exec, particles::Frame frame,
                                       const io::Snapshot& snapshot, Upload& upload) const {
  frame.types = upload(codes(exec, snapshot));
  if (!has_radii_by_type() || snapshot.size() == 0) return frame;
  const std::vector<io::TypeCount> present = snapshot.count_types(exec);
  require(!present.empty(), spelled("radii"), " needs the particles' types, but there are none");
  frame.diameters =
      upload(type_values<double>(exec, snapshot, present, [&](const io::TypeCount& type) {
        require(radii_.contains(type.name), spelled("radii"), " has none for type ", type.name);
        return 2.0 * radii_.at(type.name);
      }));
  return frame;
}

std::string NeighborRule::describe() const {
  if (options_.nearest > 0) return concat("the ", options_.nearest, " nearest");
  if (is_voronoi_) {
    const auto above = [](const char* what, double least) {
      return least > 0.0 ? concat(", ", what, " above ", io::format_real(least, 0)) : "";
    };
    return concat("by ", cells_.radical ? "radical " : "", "Voronoi faces",
                  above("areas", cells_.min_face), above("edges", cells_.min_edge));
  }
  constexpr std::array rules{"", ", diameter rule shift", ", diameter rule scale"};
  return "cutoff " + cutoffs_as_text() + rules.at(static_cast<std::size_t>(options_.diameter_rule));
}

}  // namespace amorpha::workflow
