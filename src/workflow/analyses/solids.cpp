#include "workflow/analyses/solids.hpp"

#include <amorpha/core/spelling.hpp>
#include <amorpha/io/table_writer.hpp>
#include <cmath>

#include "io/text.hpp"
#include "workflow/analyses/types.hpp"

namespace amorpha::workflow {

void declare_solving(Options& options, glass::ElasticOptions& elastic) {
  options.group("Solving");
  options.add("rtol", &elastic.rtol, "T", "The relative residual of each solve")
      .must("be at least 1e-14 and below 1", [](double t) { return t >= 1e-14 && t < 1.0; });
  declare_force_tolerance(options, elastic.force_tolerance).must("be positive", [](double force) {
    return force > 0.0;
  });
  options
      .add("min-overlap", &elastic.min_overlap, "X",
           "For finding rattlers: a contact has 1 - r/cutoff over this")
      .must("be at least 0 and below 1", [](double x) { return x >= 0.0 && x < 1.0; });
  options.choice("preconditioner", elastic.preconditioner,
                 {{"auto", std::nullopt},
                  {"block-jacobi", glass::Preconditioner::block_jacobi},
                  {"multigrid", glass::Preconditioner::multigrid}},
                 "auto chooses for each frame");
  options.add("max-iterations", &elastic.max_iterations, "N", "Of each solve").at_least(1);
}

Option& Masses::declare(Options& options) {
  return options.add(
      "masses", [this](const std::string& text) { read(text); }, [this] { return describe(); },
      "COLUMN|TYPE=MASS,...", "For the modes (default: an EAM file's, or else all 1)");
}

void Masses::read(const std::string& text) {
  by_type_.clear();
  column_ = text.find('=') == std::string::npos ? text : "";
  if (!column_.empty()) return;
  for (const std::string& item : split(text)) {
    const std::vector<std::string> sides = split(item, '=');
    require(sides.size() == 2, spelled("masses"), " has '", item,
            "', but a type's mass is written as ", worded("2=1.5", "{2: 1.5}"));
    require(by_type_.emplace(sides[0], positive_number("masses", sides[1])).second,
            spelled("masses"), " has the type ", sides[0], " twice");
  }
}

std::string Masses::describe(const glass::Potential& potential) const {
  if (!column_.empty()) return column_ + " column";
  if (by_type_.empty())
    return std::holds_alternative<glass::EmbeddedAtom>(potential) ? "the potential's" : "all 1";
  std::vector<std::string> parts;
  parts.reserve(by_type_.size());
  for (const auto& [type, mass] : by_type_) parts.push_back(type + "=" + io::format_real(mass, 0));
  return "by type: " + io::joined(parts, ", ");
}

Needs Masses::needs(const PotentialInput& potential) const {
  Needs needs = potential.needs();
  if (!column_.empty()) needs.columns = {column_};
  return needs;
}

void Masses::note_unused(const Setup& setup, const glass::Potential& potential) const {
  if (are_given() || std::ranges::count(setup.first.current.header.column_names, "mass") == 0)
    return;
  const bool has_own = std::holds_alternative<glass::EmbeddedAtom>(potential);
  setup.reporter.note(concat("the modes take ",
                             has_own ? "the potential's masses" : "all masses as 1", "; ",
                             spelled("masses", "mass"), " would use the file's"));
}

Array<double, 1> Masses::of(const Executor& exec, const Frames& frames) const {
  const io::Snapshot& frame = frames.current;
  if (!by_type_.empty()) {
    require(frame.types.codes.size() == frame.size(), spelled("masses"),
            " names types, but the frame has no column of types");
    std::vector<std::string> known;
    known.reserve(by_type_.size());
    for (const auto& [type, mass] : by_type_) known.push_back(io::excerpt(type));
    return type_values<double>(
        exec, frame, frame.count_types(exec), [&](const io::TypeCount& type) {
          require(by_type_.contains(type.name), spelled("masses"), " lacks the frame's type ",
                  io::excerpt(type.name), "; its types are ", io::joined(known, ", "));
          return by_type_.at(type.name);
        });
  }
  if (column_.empty()) return {};
  Array<double, 1> masses = io::numbers_of<double>(exec, *frames.columns.at(0));
  for (Index row = 0; row < masses.size(); ++row) {
    require(masses(row) > 0.0 && std::isfinite(masses(row)), "the particle with id ",
            frame.ids(row), " has the mass ", masses(row), ", but needs a positive one");
  }
  return masses;
}

std::optional<Setback> setback_of(const std::function<void()>& work, bool relaxes) {
  try {
    work();
    return std::nullopt;
  } catch (const glass::NotAtMinimum& error) {
    return Setback{
        "not_at_minimum",
        concat(error.what(), relaxes ? "" : "; " + switched_on("relax") + " minimises it first")};
  } catch (const glass::Unstable& error) {
    return Setback{"unstable", error.what()};
  } catch (const glass::NotConverged& error) {
    return Setback{"not_converged", error.what()};
  }
}

std::string failure_at(const io::FrameHeader& header, const std::string& cause) {
  return concat(header.place, ": ", header.is_supplied ? "" : concat("frame ", header.index, ": "),
                cause);
}

Results unless_set_back(const Frames& frames, bool is_single,
                        const std::function<Results()>& work) {
  Results results;
  const std::optional<Setback> setback = setback_of([&] { results = work(); }, false);
  if (!setback) return results;
  const io::FrameHeader& header = frames.current.header;
  if (is_single) throw Error(header.place + ": " + setback->cause);
  return {.left_out = "no stable minimum was found", .failure = failure_at(header, setback->cause)};
}

std::vector<std::string> voigt_labels(int dimension) {
  if (dimension == 2) return {"xx", "yy", "xy"};
  return {"xx", "yy", "zz", "yz", "xz", "xy"};
}

}  // namespace amorpha::workflow
