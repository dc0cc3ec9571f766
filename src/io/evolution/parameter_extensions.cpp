#include "io/evolution/parameter_extensions.hpp"

#include <numeric>

#include "io/evolution/parameter_sheet.hpp"

namespace amorpha::io {
namespace {

struct AevolExtension {
  std::string_view name;
  std::string_view switch_keyword;  ///< Empty if Aevol chooses it when it is compiled.
  std::string_view off;             ///< The one value that leaves it off.
  std::string_view parts;           ///< Of the keywords that tune it.

  [[nodiscard]] bool is_switched_off_by(const ParameterLine& line) const {
    if (line.keyword() != switch_keyword || line.values() != 1) return false;
    return line.word(1) == off || (off == "0" && parse_real(line.word(1)) == 0.0);
  }

  [[nodiscard]] bool is_tuned_by(const std::string& keyword) const {
    return std::ranges::any_of(split_words(parts), [&](std::string_view part) {
      return keyword.find(part) != std::string::npos;
    });
  }
};

/// The first that fits a keyword has it.
constexpr auto aevol_extensions = std::to_array<AevolExtension>({
    {"Aevol 9's 4-base genomes", "", "", "amino_acid"},
    {"Aevol 9's eukaryotes", "", "", "selfing recombination meiotic"},
    {"Aevol 9's dosage effects", "dosage_effect", "absolute", ""},
    {"Aevol 8's one population across MPI ranks", "", "", "global_world_size mpi_"},
    {"Aevol 5's secretion", "env_axis_features", "metabolism", "secretion separate_segments"},
    {"Aevol 5's plasmids", "allow_plasmids", "false",
     "plasmid donor recipient swap_gus by_gu prob_horizontal_trans"},
    {"Aevol 5's horizontal transfer", "with_transfer", "false", "transfer"},
    {"Aevol 5's alignments", "with_alignments", "false", "align neighbourhood_rate _proportion"},
    {"Aevol 5's stochastic phenotypes", "stochasticity", "false", ""},
    {"Aevol 5's noisy targets", "env_noise", "none", ""},
    {"Aevol 5's cost of translation", "translation_cost", "0", ""},
    {"Aevol 5's three-point translocations", "with_4pts_trans", "true", ""},
    {"R-Aevol's gene regulation", "", "",
     "hill_shape degradation binding heredity signal regul protein_presence nb_environments "
     "indiv_age individual_"},
});

/// The keywords that version 5 dropped, each with the way out.
constexpr auto version_4_keywords = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"initial_genome_length", "write CHROMOSOME_INITIAL_LENGTH"},
    {"selection_pressure", "put the number at the end of SELECTION_SCHEME"},
    {"pop_structure", "write WORLD_SIZE w h"},
    {"grid_x", "write WORLD_SIZE w h"},
    {"grid_y", "write WORLD_SIZE w h"},
    {"migration_number", "write INDIV_MIXING PARTIAL n"},
    {"nb_gener", "give the number of generations to the run, as with -n"},
    {"env_seed", "put the seed at the end of ENV_VARIATION"},
    {"env_add_point", "make the target of Gaussians"},
    {"env_axis_segments", "the whole axis is metabolic, so remove it"},
    {"min_triangle_width", "that width is always 0, so remove it"},
    {"tree_mode", "remove it"},
    {"dump_period", "remove it"},
});

/// Levenshtein's: the fewest insertions, deletions and changes that turn one into the other.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t changed = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({changed, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string hint_for_unknown(std::string_view keyword) {
  constexpr std::size_t longest = 60;
  std::vector<std::string_view> known = supported_keywords();
  for (const auto& [synonym, setting] : keyword_synonyms) known.push_back(synonym);
  for (const AevolExtension& extension : aevol_extensions) {
    if (!extension.switch_keyword.empty()) known.push_back(extension.switch_keyword);
  }
  const auto distance = [&](std::string_view name) {
    return edit_distance(keyword.substr(0, longest), name);
  };
  const std::string_view nearest = std::ranges::min(known, {}, distance);
  return 2 * distance(nearest) <= nearest.size() ? concat("did you mean ", capitals(nearest), "?")
                                                 : "a comment starts with #";
}

}  // namespace

std::string accept_if_inert(const ParameterLine& line, std::span<const ParameterLine> all) {
  const std::string& keyword = line.keyword();
  for (const auto& [dropped, way_out] : version_4_keywords) {
    require(keyword != dropped, "this keyword ended with Aevol 4; ", way_out);
  }
  for (const AevolExtension& extension : aevol_extensions) {
    if (keyword != extension.switch_keyword) continue;
    require(extension.is_switched_off_by(line), "this belongs to ", extension.name, "; only ",
            extension.off, " is supported here");
    return {};
  }
  for (const AevolExtension& extension : aevol_extensions) {
    if (!extension.is_tuned_by(keyword)) continue;
    const auto is_off = [&](const ParameterLine& other) {
      return extension.is_switched_off_by(other);
    };
    require(std::ranges::any_of(all, is_off), "this belongs to ", extension.name,
            ", an extension that is not supported");
    return concat("has no effect: the file switches off ", extension.name);
  }
  throw InvalidArgument("the keyword is unknown; " + hint_for_unknown(keyword));
}

}  // namespace amorpha::io
