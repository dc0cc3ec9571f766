#include "io/potential/eam_file.hpp"

#include <algorithm>
#include <amorpha/io/potential_file.hpp>
#include <amorpha/particles/neighbors.hpp>
#include <cmath>

#include "io/last_row.hpp"
#include "io/potential/table_words.hpp"

namespace amorpha::io {
namespace {

using EamTable = glass::EmbeddedAtom::Table;

struct EamGrids {
  Index densities = 0;
  double density_step = 0.0;
  Index distances = 0;
  double distance_step = 0.0;
  double cutoff = 0.0;
};

class EamReader {
 public:
  EamReader(const std::filesystem::path& path, std::string_view style, int comments)
      : lines_(path), style_(style) {
    for (int k = 0; k < comments; ++k) static_cast<void>(lines_.next_untrimmed_line());
  }

  [[nodiscard]] std::vector<std::string> element_names() {
    const Words words = expect("the number of elements and their names");
    const std::optional<std::int64_t> count = parse_integer(words[0]);
    if (count != std::ssize(words) - 1 || count < 1 || parse_real(words[1])) {
      lines_.fail("after three lines of comments, an ", style_, " file has the number of its ",
                  "elements and their names, as in '2 Cu Zr', but this is ", shown(words));
    }
    if (count > particles::max_cutoff_types)
      lines_.fail("the file has more than the limit of ", particles::max_cutoff_types, " elements");
    return {words.begin() + 1, words.end()};
  }

  /// `tables` is how many the file has of the distance, and at least as many as of the density.
  [[nodiscard]] EamGrids grids(Index tables) {
    const Words words = expect("the sizes of the tables");
    if (words.size() < 5) {
      lines_.fail("an ", style_, " file has Nrho, drho, Nr, dr and the cutoff here, but this is ",
                  shown(words));
    }
    if (words.size() > 5 && parse_real(words[5]))
      lines_.fail("a sixth number belongs to the style eam/he, which is not read");
    const auto size = [&](std::string_view word, const char* name) {
      const std::optional<std::int64_t> value = parse_integer(word);
      if (value >= 6 && value <= max_pair_table_rows / tables) return Index{value.value_or(0)};
      lines_.fail(name, " is ", excerpt(word), ", but must be a whole number from 6 to ",
                  max_pair_table_rows / tables);
    };
    const EamGrids grids{size(words[0], "Nrho"), positive(words[1], "drho"), size(words[2], "Nr"),
                         positive(words[3], "dr"), positive(words[4], "the cutoff")};
    const double end = static_cast<double>(grids.distances) * grids.distance_step;
    if (grids.cutoff > 1.05 * end)
      lines_.fail("the cutoff is ", grids.cutoff, ", but Nr and dr end the tables at ", end);
    return grids;
  }

  /// Its atomic number and mass.
  [[nodiscard]] std::pair<std::int64_t, double> element_line(const std::string& name) {
    const Words words = expect("the atomic number and mass of " + name);
    const std::optional<std::int64_t> number = parse_integer(words[0]);
    if (words.size() < 2 || !number || (words.size() > 3 && parse_real(words[3]) && number <= 0)) {
      lines_.fail("an ", style_, " file has the atomic number and mass of ", name,
                  " here, but this is ", shown(words), hint());
    }
    return {*number, positive(words[1], "the mass of " + name)};
  }

  /// Each starts on a new line. Zeros may fill up the last of its lines.
  [[nodiscard]] EamTable table(Index size, const std::string& name) {
    EamTable values;
    std::size_t width = 0;
    for (Index rows = 1; std::ssize(values) < size; ++rows) {
      const Words words = next_table_words(lines_);
      if (words.empty()) {
        lines_.fail("the file ends after ", values.size(), " of the ", size, " values of ", name,
                    hint());
      }
      const bool is_last = std::ssize(values) + std::ssize(words) >= size;
      if (rows == 1) width = words.size();
      if (!is_last && words.size() != width && uneven_.empty()) {
        uneven_ = concat("; line ", lines_.place().line, " has ", words.size(),
                         " values, where the first of its table has ", width);
      }
      for (const std::string_view word : words) values.push_back(value(word, name));
      if (lines_.is_unterminated() && values.back() != 0.0 &&
          LastField(lines_.recent_text(), rows).looks_cut_short()) {
        lines_.fail(cut_short_message);
      }
    }
    const bool is_padded = uneven_.empty() && std::all_of(values.begin() + size, values.end(),
                                                          [](double v) { return v == 0.0; });
    if (std::ssize(values) > size && !is_padded)
      lines_.fail("the line goes on after the ", size, " values of ", name, hint());
    values.resize(static_cast<std::size_t>(size));
    return values;
  }

  /// Only remarks and zeros may follow the last table.
  void finish() {
    for (Words words; !(words = next_table_words(lines_)).empty() && parse_real(words[0]);) {
      if (std::ranges::any_of(words, [](auto word) { return parse_real(word) != 0.0; }))
        lines_.fail("the numbers go on after the last table of an ", style_, " file", hint());
    }
    if (lines_.stream().was_cut_off()) lines_.fail("the compressed data are cut off");
  }

 private:
  static std::string shown(const Words& words) {
    return excerpt({words.front().begin(), words.back().end()});
  }

  /// The likely cause of a fault that shows only later.
  [[nodiscard]] std::string hint() const {
    return uneven_.empty() ? "; check the style, and Nrho and Nr" : uneven_;
  }

  Words expect(const std::string& what) {
    Words words = next_table_words(lines_);
    if (words.empty())
      lines_.fail("the file ends before ", what, "; lines must end with LF or CRLF");
    return words;
  }

  [[nodiscard]] double value(std::string_view word, const std::string& name) const {
    const std::optional<double> number = parse_real(word);
    if (number && std::isfinite(*number)) return *number;
    if (!number && std::isalpha(static_cast<unsigned char>(word[0])) != 0)
      lines_.fail(excerpt(word), " stands among the values of ", name, hint());
    return table_number(lines_, word, "a value of " + name);
  }

  [[nodiscard]] double positive(std::string_view word, const std::string& name) const {
    const double number = table_number(lines_, word, name);
    if (number > 1e-60 && number < 1e60) return number;
    lines_.fail(name, " is ", excerpt(word), ", but must be positive, from 1e-60 to 1e60");
  }

  LineReader lines_;
  std::string_view style_;
  std::string uneven_;
};

std::string chemical_symbol(std::int64_t number) {
  const Words symbols = split_words(
      "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se "
      "Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb "
      "Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am");
  if (number < 1 || number > std::ssize(symbols)) return concat("Z=", number);
  return std::string(symbols[static_cast<std::size_t>(number - 1)]);
}

/// By the cubic through the four nearest values. `stride` is the new step over the table's.
EamTable resampled(const EamTable& table, double stride, Index size) {
  const auto last = static_cast<double>(table.size() - 1);
  EamTable values;
  for (Index k = 0; k < size; ++k) {
    const double place = std::min(static_cast<double>(k) * stride, last);
    const double knot = std::clamp(std::floor(place), 1.0, last - 2.0);
    const double u = place - knot;
    const double* y = &table[static_cast<std::size_t>(knot) - 1];
    values.push_back(u * (u - 1.0) * ((u + 1.0) * y[3] - (u - 2.0) * y[0]) / 6.0 +
                     (u + 1.0) * (u - 2.0) * ((u - 1.0) * y[1] - u * y[2]) / 2.0);
  }
  return values;
}

}  // namespace

glass::EmbeddedAtom read_alloy_file(const std::filesystem::path& path, bool is_finnis_sinclair) {
  EamReader reader(path, is_finnis_sinclair ? "eam/fs" : "eam/alloy", 3);
  const std::vector<std::string> names = reader.element_names();
  const Index count = std::ssize(names);
  const EamGrids grids = reader.grids(count * (count + 1) / 2);
  glass::EmbeddedAtom potential{.elements = {},
                                .element_of_type = {},
                                .density_step = grids.density_step,
                                .distance_step = grids.distance_step,
                                .cutoff = grids.cutoff};
  for (const std::string& name : names) {
    const std::string own = excerpt(name);
    glass::EmbeddedAtom::Element element{name, reader.element_line(own).second};
    element.embedding = reader.table(grids.densities, "the embedding energy of " + own);
    for (Index k = 0; k < (is_finnis_sinclair ? count : 1); ++k)
      element.densities.push_back(reader.table(grids.distances, "a density of " + own));
    potential.elements.push_back(std::move(element));
  }
  for (Index a = 0; a < count; ++a) {
    for (Index b = 0; b <= a; ++b) {
      potential.elements[a].pair_energies.push_back(reader.table(
          grids.distances,
          concat("the pair energy of ", excerpt(names[a]), " and ", excerpt(names[b]))));
    }
  }
  reader.finish();
  return potential;
}

// The files hold an effective charge Z, with r φ = Zᵢ Zⱼ in atomic units. LAMMPS puts all tables on
// the coarsest steps and the longest range, less its last point.
glass::EmbeddedAtom read_element_files(const std::vector<std::filesystem::path>& paths) {
  constexpr double hartree_bohr = 27.2 * 0.529;  // In eV Å, as the files were fitted with it.
  glass::EmbeddedAtom potential;
  std::vector<EamGrids> grids;
  std::vector<EamTable> charges;
  double densest = 0.0;
  double farthest = 0.0;
  for (const std::filesystem::path& path : paths) {
    EamReader reader(path, "eam", 1);
    const auto [number, mass] = reader.element_line("its element");
    const EamGrids own = grids.emplace_back(reader.grids(std::ssize(paths) * std::ssize(paths)));
    glass::EmbeddedAtom::Element element{chemical_symbol(number), mass};
    element.embedding = reader.table(own.densities, "the embedding energy");
    charges.push_back(reader.table(own.distances, "the effective charge"));
    element.densities = {reader.table(own.distances, "the density")};
    reader.finish();
    potential.elements.push_back(std::move(element));
    potential.density_step = std::max(potential.density_step, own.density_step);
    potential.distance_step = std::max(potential.distance_step, own.distance_step);
    potential.cutoff = std::max(potential.cutoff, own.cutoff);
    densest = std::max(densest, static_cast<double>(own.densities - 1) * own.density_step);
    farthest = std::max(farthest, static_cast<double>(own.distances - 1) * own.distance_step);
  }
  potential.straight_from = densest;
  const Index densities = std::lround(densest / potential.density_step);
  const Index distances = std::lround(farthest / potential.distance_step);
  for (std::size_t a = 0; a < paths.size(); ++a) {
    glass::EmbeddedAtom::Element& element = potential.elements[a];
    const double stride = potential.distance_step / grids[a].distance_step;
    element.embedding =
        resampled(element.embedding, potential.density_step / grids[a].density_step, densities);
    element.densities[0] = resampled(element.densities[0], stride, distances);
    charges[a] = resampled(charges[a], stride, distances);
    for (std::size_t b = 0; b <= a; ++b) {
      EamTable& energy = element.pair_energies.emplace_back(charges[a]);
      for (Index k = 0; k < distances; ++k) energy[k] *= hartree_bohr * charges[b][k];
    }
  }
  return potential;
}

}  // namespace amorpha::io
