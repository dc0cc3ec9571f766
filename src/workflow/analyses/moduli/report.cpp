#include <amorpha/io/table_writer.hpp>
#include <iomanip>

#include "io/text.hpp"
#include "workflow/analyses/moduli/outputs.hpp"

namespace amorpha::workflow {
namespace {

std::string shown(double value) { return io::format_real(value + 0.0, 6); }  // No negative zero.

std::string report_line(std::string_view name, const std::string& text) {
  return concat(std::left, std::setw(22), name, text, "\n");
}

/// The widest number is like -1.23456e-05.
std::string report_cells(const std::vector<std::string>& cells) {
  std::string text;
  for (const std::string& cell : cells) text += concat(" ", std::setw(12), cell);
  return text;
}

std::string report_row(std::string_view name, const std::vector<std::string>& cells) {
  return concat(std::left, std::setw(11), name, report_cells(cells), "\n");
}

std::string report_row(std::string_view name, const std::vector<double>& values) {
  std::vector<std::string> cells;
  cells.reserve(values.size());
  for (const double value : values) cells.push_back(shown(value));
  return report_row(name, cells);
}

std::string describe_rattlers(const FrameModuli& results) {
  constexpr std::size_t most_listed = 8;
  const std::vector<std::int64_t> ids = results.rattler_ids();
  std::vector<std::string> listed;
  for (std::size_t k = 0; k < ids.size() && k <= most_listed; ++k) {
    listed.push_back(k < most_listed ? std::to_string(ids[k]) : "...");
  }
  if (ids.empty()) return "0";
  return concat(ids.size(), ids.size() == 1 ? " (id " : " (ids ", io::joined(listed, ", "), ")");
}

std::string report_scalars(const FrameModuli& results) {
  const glass::Moduli& moduli = results.moduli.value();
  const io::Snapshot& frame = results.frame;
  std::string text = report_line("particles", concat(frame.size(), " in ", frame.dimension(), "D"));
  text += report_line("rattlers", describe_rattlers(results));
  text += report_line("pairs", std::to_string(moduli.n_pairs));
  if (const auto& relaxed = results.relaxed) {
    text += report_line("relaxed", concat("in ", relaxed->steps, " steps, by at most ",
                                          shown(relaxed->max_displacement)));
  }
  text += report_line("largest force", shown(moduli.max_force_component));
  text += report_line("volume", shown(moduli.volume));
  text += report_line("energy", shown(moduli.energy));
  text += report_line("pressure", shown(moduli.pressure));
  text += report_line("bulk modulus", shown(moduli.bulk_modulus));
  text += report_line("shear modulus, xy", shown(moduli.shear_modulus_xy));
  text += report_line("shear modulus, mean", shown(moduli.shear_modulus));
  if (const auto& dipole = results.dipole) {
    text += report_line("dipole compliance",
                        concat(shown(dipole->compliance), " between the ids ",
                               frame.ids(dipole->rows[0]), " and ", frame.ids(dipole->rows[1])));
  }
  return text;
}

std::string report_modes(const glass::Modes& modes) {
  std::string text = "\nmode          eigenvalue  participation ratio\n";
  for (std::size_t k = 0; k < modes.eigenvalues.size(); ++k) {
    text += report_row(concat("  ", k + 1),
                       std::vector{modes.eigenvalues[k], modes.participation_ratios[k]});
  }
  return text;
}

}  // namespace

std::string moduli_report(const FrameModuli& results) {
  const glass::Moduli& moduli = results.moduli.value();
  const std::vector<std::string> labels = voigt_labels(results.frame.dimension());
  std::string text = concat(report_scalars(results), "\n", report_row("", labels),
                            report_row("stress", moduli.stress));
  for (const NamedTensor& tensor : moduli_tensors) {
    if (tensor.matrix == &glass::Moduli::stress_term) continue;
    text += "\n" + report_row(tensor.name, labels);
    for (std::size_t a = 0; a < labels.size(); ++a) {
      text += report_row("  " + labels[a], (moduli.*tensor.matrix)[a]);
    }
  }
  return results.modes ? text + report_modes(*results.modes) : text;
}

std::string moduli_report_header(const ModuliOptions& options) {
  std::vector<std::string> names{"step", "energy",   "pressure", "stress_xy",
                                 "bulk", "shear_xy", "shear",    "rattlers"};
  if (options.modes > 0) names.emplace_back("eigenvalue_1");
  if (!options.dipole.empty()) names.emplace_back("compliance");
  return concat(" frame", report_cells(names), "  status\n");
}

std::string moduli_report_row(const FrameModuli& results) {
  const io::FrameHeader& header = results.frame.header;
  std::vector<std::string> cells{std::to_string(header.step.value_or(header.index))};
  if (const auto& moduli = results.moduli) {
    cells.insert(cells.end(),
                 {shown(moduli->energy), shown(moduli->pressure), shown(moduli->stress.back()),
                  shown(moduli->bulk_modulus), shown(moduli->shear_modulus_xy),
                  shown(moduli->shear_modulus), std::to_string(moduli->n_rattlers)});
  } else {
    cells.insert(cells.end(), 7, "nan");
  }
  if (results.options.modes > 0) {
    const bool has_one = results.modes && !results.modes->eigenvalues.empty();
    cells.push_back(has_one ? shown(results.modes->eigenvalues[0]) : "nan");
  }
  if (!results.options.dipole.empty()) {
    cells.push_back(results.dipole ? shown(results.dipole->compliance) : "nan");
  }
  return concat(std::setw(6), header.index, report_cells(cells), "  ", results.status, "\n");
}

}  // namespace amorpha::workflow
