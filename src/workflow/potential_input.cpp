#include "workflow/potential_input.hpp"

#include <algorithm>

#include "io/frame_arrays.hpp"
#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

/// A potential that lists no pairs has all.
bool has_pair(const glass::Potential& potential, std::int32_t a, std::int32_t b) {
  const auto is_listed = [&](const auto& style) {
    if constexpr (requires { style.pairs; }) {
      return std::ranges::any_of(style.pairs, [&](const auto& pair) {
        return std::minmax(pair.first, pair.second) == std::minmax(a, b);
      });
    } else {
      return true;
    }
  };
  return std::visit(is_listed, potential);
}

bool has_one_type(const io::PotentialFile& file) {
  return std::ranges::all_of(file.type_codes, [&](const auto& entry) {
    return entry.second == file.type_codes.begin()->second;
  });
}

}  // namespace

Option& PotentialInput::declare(Options& options) {
  return options
      .add("potential", &path, "FILE",
           "JSON with a style: eam, eam/alloy, eam/fs, lj, lj_shifted, lj_shifted_force, "
           "soft_sphere, ipl_smoothed or table; or LAMMPS's .eam, .eam.alloy or .eam.fs file")
      .recorded_as();  // The runner records what Needs::files hold.
}

Needs PotentialInput::needs() const {
  Needs needs{.diameters = glass::uses_diameters(file.potential), .files = file.tables};
  if (std::error_code absent; exists(path, absent)) needs.files.push_back(path);
  return needs;
}

void PotentialInput::warn_of_jump(const Reporter& reporter) const {
  const std::string jump = glass::force_jump_warning(file.potential);
  if (!jump.empty()) reporter.warn(concat(path.string(), ": ", jump));
}

particles::Frame PotentialInput::applied(const Executor& exec, const particles::Frame& placed,
                                         const io::Snapshot& snapshot, Upload& upload) const {
  particles::Frame frame{.positions = placed.positions,
                         .cell = placed.cell,
                         .ids = placed.ids,
                         .diameters = placed.diameters};
  if (glass::uses_diameters(file.potential)) {
    require(snapshot.diameters.size() == snapshot.size(),
            "this potential needs a column named 'diameter' or 'radius'; the frame has ",
            io::joined(snapshot.header.column_names, ", "));
    return frame;
  }
  require(snapshot.types.codes.size() == snapshot.size() || has_one_type(file),
          "the potential has several pairs of types, but the frame has no column of types");
  const std::vector<io::TypeCount> present = snapshot.count_types(exec);
  std::map<std::int32_t, std::int32_t> codes;
  for (const io::TypeCount& type : present) codes[type.code] = file.code_of(type.name);
  for (const io::TypeCount& a : present) {
    for (const io::TypeCount& b : present) {
      require(has_pair(file.potential, codes.at(a.code), codes.at(b.code)),
              "the potential has no pair of the types ", io::excerpt(a.name), " and ",
              io::excerpt(b.name), "; list each pair, as there is no mixing rule");
    }
  }
  frame.types = upload(io::look_up(exec, snapshot.types.codes.view(), codes));
  return frame;
}

Option& declare_force_tolerance(Options& options, std::optional<double>& tolerance) {
  return options.add("force-tolerance", &tolerance, "F",
                     "The largest force component of a minimum (default: by the pairs' forces)");
}

}  // namespace amorpha::workflow
