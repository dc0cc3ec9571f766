#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <amorpha/io/content.hpp>
#include <amorpha/io/output_file.hpp>
#include <amorpha/io/table_writer.hpp>
#include <array>
#include <cctype>
#include <cstring>
#include <unordered_set>

#include "io/byte_stream.hpp"
#include "io/column_groups.hpp"
#include "io/gsd_layout.hpp"
#include "io/label_text.hpp"
#include "io/text.hpp"
#include "io/trajectory/table_cells.hpp"
#include "io/whole_file.hpp"

namespace amorpha::io {
namespace {

/// Such as Fxy, a part of a tensor, or nonaffine_x.
bool is_computed_component(std::string_view name) {
  if (name.starts_with("nonaffine_")) return true;
  return name.size() == 3 && name.find_first_of("FHERU") == 0 &&
         name.find_first_not_of("xyz", 1) == std::string::npos;
}

/// Such as q6, w4_average or psi6_angle.
bool is_bond_order(std::string_view name) {
  for (const std::string_view end : {"_angle", "_average"}) {
    if (name.ends_with(end)) name.remove_suffix(end.size());
  }
  const std::string_view symbol = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return symbol != name && (symbol == "q" || symbol == "w" || symbol == "psi");
}

bool is_local_structure(std::string_view name) {
  constexpr std::array names{"volume",       "faces",
                             "n3",           "n4",
                             "n5",           "n6",
                             "n7",           "voronoi_valid",
                             "order_valid",  "order_neighbors",
                             "strain_valid", "strain_neighbors"};
  return is_bond_order(name) || std::ranges::count(names, name) > 0;
}

/// The columns that `amorpha energy` writes by default.
bool is_energy_or_stress(std::string_view name) {
  return name == "potential_energy" || name == "pressure" || name == "von_mises_stress" ||
         (name.size() == 9 && name.starts_with("stress_") &&
          name.find_first_not_of("xyz", 7) == std::string::npos);
}

/// What remains of a name in every format's header.
std::string letters_and_digits(std::string name) {
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  return name;
}

/// Whether the names show columns that amorpha computes. Without a job, any may have been copied.
Content content_by_names(const Cells& names, const OwnColumns* job) {
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  if (has("rattler") && has("nonaffine_xy_x")) return Content::configuration;
  if (has("mean_d2min") || (has("S") && has("modes")) ||
      (has("correlation") && has("normalized")) || (has("status") && has("n_rattlers"))) {
    return Content::result;
  }
  const auto is_reduced = [](std::string_view name) {
    constexpr std::array starts{"mean_", "sum_",   "median_",    "min_",
                                "max_",  "share_", "particles_", "rank_correlation_"};
    return name == "share" ||
           std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
  };
  const auto is_mapped = [](std::string_view name) { return name.starts_with("coarse_"); };
  if (names.size() > 3 && names[0] == "frame" && names[1] == "step" &&
      ((has("particles") && std::ranges::any_of(names, is_reduced)) || is_mapped(names.back()))) {
    return Content::result;
  }
  const auto has_all = [&](const auto& signature) { return std::ranges::all_of(signature, has); };
  if (job != nullptr && std::ranges::any_of(job->signatures, has_all)) return Content::result;
  const auto is_common = [](std::string_view name) {
    constexpr std::array common{"frame", "step", "id", "type", "element",   "x",     "y",
                                "z",     "x0",   "y0", "z0",   "neighbors", "valid", "cluster"};
    return std::ranges::count(common, name) > 0;
  };
  std::unordered_set<std::string> copied;
  std::unordered_set<std::string> computed;
  if (job != nullptr) {
    for (const std::string& name : job->copied) copied.insert(letters_and_digits(name));
    computed.insert(job->computed.begin(), job->computed.end());
  }
  const auto is_copied = [&](const std::string& name) {
    return job == nullptr || copied.contains(letters_and_digits(name));
  };
  const bool has_structure =
      has("valid") && ((has("volume") && has("faces")) ||
                       (has("neighbors") && std::ranges::any_of(names, is_bond_order)));
  const bool has_energy = has("potential_energy") && has("pressure") && has("von_mises_stress");
  const auto is_computed = [&](const std::string& name) {
    return (has_structure && is_local_structure(name)) ||
           (has_energy && is_energy_or_stress(name)) || name == "local_bulk_modulus" ||
           name.starts_with("local_shear_modulus") || name == "d2min" || name == "shear_strain" ||
           name == "volumetric_strain" || is_computed_component(name) ||
           (!is_common(name) && computed.contains(name));
  };
  if (std::ranges::any_of(names, is_computed)) {
    const auto can_be_ours = [&](const std::string& name) {
      return is_computed(name) || is_common(name) || is_copied(name) ||
             (name.starts_with("reference_") && is_copied(name.substr(name.find('_'))));
    };
    return std::ranges::all_of(names, can_be_ours) ? Content::result : Content::data;
  }
  // Other programs have columns of the common names too, but hardly these alone.
  const bool is_ours = !names.empty() && std::ranges::all_of(names, is_common) &&
                       (has("neighbors") || has("valid") || !has("x") || !has("y"));
  return is_ours ? Content::result : Content::data;
}

/// Every word is the shortest spelling of its number, as amorpha prints it.
bool is_spelled_by_amorpha(std::string_view line) {
  return std::ranges::all_of(split_words(line), [](std::string_view word) {
    const std::optional<double> value = parse_real(word);
    return value && format_real(*value, 0) == word;
  });
}

/// A simulation or `amorpha convert` can name a column d2min as well, but spells its box otherwise.
Content dump_content(const Words& lines, const OwnColumns* job) {
  const auto box = std::ranges::find_if(lines, [](std::string_view line) {
    return line.starts_with("ITEM: BOX BOUNDS xy xz yz ") ||
           line.starts_with("ITEM: BOX BOUNDS abc origin ");
  });
  constexpr std::string_view atoms = "ITEM: ATOMS ";
  if (lines.end() - box < 5 || !std::all_of(box + 1, box + 4, is_spelled_by_amorpha) ||
      !box[4].starts_with(atoms)) {
    return Content::data;
  }
  Cells names = split_cells(box[4].substr(atoms.size()), ' ');
  for (std::string& name : names) name = name_from_dump(name);
  return content_by_names(names, job);
}

Content xyz_content(std::string_view comment, const OwnColumns* job) {
  if (comment.starts_with("Properties=")) return Content::data;
  if (comment.find(" convention=\"d2min is the ") != std::string::npos) return Content::result;
  // Only amorpha puts the keys in this order.
  constexpr std::string_view start = "\" Properties=";
  const std::size_t first = comment.find(start, comment.find("\" Origin=\""));
  const std::size_t end = comment.find(" pbc=\"", first);
  if (job != nullptr && comment.find("\" Timestep=", end) != std::string::npos) {
    const Cells parts = split_cells(comment.substr(0, end).substr(first + start.size()), ':');
    constexpr std::string_view key = " amorpha_columns=\"";
    const std::size_t at = comment.find(key);
    std::string_view words = at == std::string::npos ? "" : comment.substr(at + key.size());
    words = words.substr(0, words.find('"'));
    const std::map<std::string, std::string> own_names = read_components(words);
    Cells names{"x", "y"};
    for (std::size_t k = 0; k + 2 < parts.size(); k += 3) {
      if (parts[k] == "pos" || parts[k] == "species") continue;
      const std::string name = parts[k + 2] == "1" ? parts[k] : parts[k] + "[1]";
      names.push_back(own_names.contains(name) ? own_names.at(name) : name);
    }
    return content_by_names(names, job);
  }
  const bool has_fields = comment.find(":rattler:I:1:nonaffine_") != std::string::npos;
  return has_fields ? Content::configuration : Content::data;
}

Content market_content(const Words& lines) {
  const bool is_ours = lines.size() > 2 && lines[0] == "%%MatrixMarket matrix array real general" &&
                       split_words(lines[1]).size() == 2 && !lines[1].starts_with('%') &&
                       std::all_of(lines.begin() + 2, lines.end(), is_spelled_by_amorpha);
  return is_ours ? Content::solution : Content::data;
}

/// `amorpha moduli` writes one frame, or a potential and then its frames.
Content json_content(const Words& lines) {
  const auto has_key = [&](std::size_t line, std::string_view key) {
    return line < lines.size() && lines[line].starts_with(concat("  \"", key, "\": "));
  };
  const bool is_ours =
      (has_key(1, "frame") && has_key(2, "timestep") && has_key(3, "status")) ||
      (has_key(1, "potential") && std::ranges::count(lines, "  \"frames\": [") > 0);
  return is_ours ? Content::result : Content::data;
}

Content table_content(const Words& lines, const OwnColumns* job) {
  const bool is_text = lines[0].starts_with("# ");
  // amorpha's results have their first name in quotes only if it needs them.
  const Cells first = split_cells(lines[0].substr(0, lines[0].find(',')), ',');
  const bool is_converted =
      lines[0].starts_with("#  ") ||
      (lines[0].starts_with('"') && first.size() == 1 && is_plain_name(first[0]));
  const Content by_names =
      is_converted ? Content::data
                   : content_by_names(
                         split_cells(lines[0].substr(is_text ? 2 : 0), is_text ? ' ' : ','), job);
  const bool has_numbers = std::ranges::any_of(lines, [](std::string_view line) {
    return std::ranges::any_of(split_cells(line, separator_of(line)), is_number);
  });
  return by_names != Content::data || has_numbers ? by_names : Content::nothing;
}

Content binary_content(std::string_view bytes) {
  GsdHeader header{};
  std::memcpy(&header, bytes.data(), std::min(sizeof header, bytes.size()));
  if (header.is_by(gsd_configuration)) return Content::configuration;
  return header.is_by(gsd_result) ? Content::result : Content::data;
}

Content file_content(const std::filesystem::path& path, const OwnColumns* job) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return Content::nothing;
  std::string text;
  bool is_whole = false;
  try {
    ByteStream stream(path);
    const auto read = [&](std::size_t count) {
      const std::size_t start = text.size();
      text.resize(start + count);
      text.resize(start + stream.read({text.data() + start, count}));
      is_whole = text.size() < start + count;
    };
    read(std::size_t{1} << 12);
    // A dump's header is short, and a series can have very many files.
    const auto lacks_header = [&] { return std::ranges::count(text, '\n') < 13; };
    if (!is_whole && (!text.starts_with("ITEM:") || lacks_header())) {
      read(std::size_t{1} << (text.starts_with('{') ? 22 : 16));
    }
    if (!is_whole && lacks_header() && text.find('\0') == std::string::npos)
      read(std::size_t{1} << 20);  // For thousands of columns.
  } catch (const Error&) {
    return Content::data;
  }
  if (text.find('\0') != std::string::npos) return binary_content(text);
  constexpr std::size_t most_lines = 64;
  Words lines;
  for_each_line(text, [&](Index, std::string_view line) {
    if (lines.size() < most_lines || text.starts_with('{')) lines.push_back(line);
    if (lines.size() == most_lines) is_whole = false;
  });
  if (lines.empty()) return Content::nothing;
  if (!is_whole && lines.size() > 2) lines.pop_back();  // It may be cut.
  if (lines[0].starts_with("ITEM:")) return dump_content(lines, job);
  if (lower_case(lines[0]).find("%matrixmarket") != std::string::npos) return market_content(lines);
  if (trimmed(lines[0]).starts_with('{')) return json_content(lines);
  if (lines.size() > 1 && parse_integer(trimmed(lines[0]))) return xyz_content(lines[1], job);
  const Content content = table_content(lines, job);
  return content == Content::nothing && !is_whole ? Content::data : content;
}

}  // namespace

Content content_of(const std::filesystem::path& path) { return file_content(path, nullptr); }

void require_replaceable(const std::filesystem::path& path, Content own,
                         const OwnColumns& columns) {
  if (OutputFile::partial_path(path).empty()) return;
  const Content content = file_content(path, &columns);
  require(content == Content::nothing || content == Content::result || content == own,
          path.string(), " holds ",
          content == Content::data ? "data that amorpha cannot tell to be its own result"
                                   : "another command's result, which can serve as input",
          ", and writing the output would replace it; choose another name, or pass ",
          switched_on("overwrite"));
}

}  // namespace amorpha::io
