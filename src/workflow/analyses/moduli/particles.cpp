#include "workflow/analyses/moduli/particles.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <cmath>
#include <set>

#include "io/text.hpp"
#include "workflow/analyses/types.hpp"

namespace amorpha::workflow {
namespace {

using TypePairs = std::set<std::pair<std::int32_t, std::int32_t>>;

/// Each with the lower code first. None for a potential of diameters.
TypePairs pairs_of_types(const glass::Potential& potential) {
  TypePairs pairs;
  const auto collect = [&](const auto& style) {
    if constexpr (requires { style.pairs; }) {
      for (const auto& pair : style.pairs) pairs.insert(std::minmax(pair.first, pair.second));
    }
  };
  std::visit(collect, potential);
  return pairs;
}

std::map<std::string, std::int32_t> codes_by_name(const io::PotentialFile& potential,
                                                  const TypePairs& pairs) {
  std::map<std::string, std::int32_t> codes;
  const std::vector<std::string>& names = potential.type_names;
  for (const auto& [first, second] : pairs) {
    for (const std::int32_t code : {first, second}) {
      codes[names.empty() ? std::to_string(code) : names.at(static_cast<std::size_t>(code))] = code;
    }
  }
  return codes;
}

/// The value for each particle's type. `lack` starts the message for a type without one.
template <class T>
Array<T, 1> values_by_type(const Executor& exec, const io::Snapshot& frame,
                           const std::map<std::string, T>& values, std::string_view lack) {
  return type_values<T>(exec, frame, frame.count_types(exec), [&](const io::TypeCount& type) {
    if (!values.contains(type.name)) {
      std::vector<std::string> known;
      known.reserve(values.size());
      for (const auto& entry : values) known.push_back(io::excerpt(entry.first));
      throw InvalidArgument(concat(lack, " the frame's type ", io::excerpt(type.name),
                                   "; its types are ", io::joined(known, ", ")));
    }
    return values.at(type.name);
  });
}

}  // namespace

Array<std::int32_t, 1> potential_types(const Executor& exec, const io::PotentialFile& potential,
                                       const io::Snapshot& frame) {
  if (glass::uses_diameters(potential.potential)) {
    require(frame.diameters.size() == frame.size(),
            "this potential needs a column named 'diameter' or 'radius'; the frame has ",
            io::joined(frame.header.column_names, ", "));
    return {};
  }
  const TypePairs pairs = pairs_of_types(potential.potential);
  require(frame.types.codes.size() == frame.size() || pairs.size() == 1,
          "the potential has several pairs of types, but the frame has no column of types");
  const std::map<std::string, std::int32_t> codes = codes_by_name(potential, pairs);
  Array<std::int32_t, 1> types = values_by_type(exec, frame, codes, "the potential lacks");
  const std::vector<io::TypeCount> present = frame.count_types(exec);
  for (const io::TypeCount& a : present) {
    for (const io::TypeCount& b : present) {
      require(pairs.contains(std::minmax(codes.at(a.name), codes.at(b.name))),
              "the potential has no pair of the types ", io::excerpt(a.name), " and ",
              io::excerpt(b.name), "; list each pair, as there is no mixing rule");
    }
  }
  return types;
}

Array<double, 1> particle_masses(const Executor& exec, const ModuliOptions& options,
                                 const Frames& frames) {
  const io::Snapshot& frame = frames.current;
  if (!options.masses_by_type.empty()) {
    require(frame.types.codes.size() == frame.size(), spelled("masses"),
            " names types, but the frame has no column of types");
    return values_by_type(exec, frame, options.masses_by_type, spelled("masses") + " lacks");
  }
  if (options.mass_column.empty()) return {};
  Array<double, 1> masses = io::numbers_of<double>(exec, *frames.columns.at(0));
  for (Index row = 0; row < masses.size(); ++row) {
    require(masses(row) > 0.0 && std::isfinite(masses(row)), "the particle with id ",
            frame.ids(row), " has the mass ", masses(row), ", but needs a positive one");
  }
  return masses;
}

glass::Dipole dipole_rows(const ModuliOptions& options, const io::Snapshot& frame) {
  const auto row_of = [&](std::int64_t id) -> Index {
    const Index row =
        std::find(frame.ids.data(), frame.ids.data() + frame.size(), id) - frame.ids.data();
    require(row < frame.size(), spelled("dipole"), " names the id ", id, ", which no particle has");
    return row;
  };
  glass::Dipole dipole{.first = row_of(options.dipole.at(0))};
  if (options.dipole.size() > 1) dipole.second = row_of(options.dipole[1]);
  return dipole;
}

}  // namespace amorpha::workflow
