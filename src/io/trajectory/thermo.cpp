#include "io/trajectory/thermo.hpp"

#include <algorithm>
#include <amorpha/io/table_reader.hpp>

namespace amorpha::io {
namespace {

bool is_wanted(const std::vector<std::string>& wanted, const std::string& name) {
  return wanted.empty() || std::ranges::count(wanted, name) > 0;
}

/// The words of a line, without the punctuation of `thermo_style yaml`.
Words words_of(std::string_view line) {
  for (const std::string_view start : {"keywords: [", "- ["}) {
    if (!line.starts_with(start)) continue;
    Words words = split_words(line.substr(start.size(), line.rfind(']') - start.size()));
    for (std::string_view& word : words) {
      word.remove_prefix(std::min(word.find_first_not_of('\''), word.size()));
      word = word.substr(0, word.find_last_not_of("',") + 1);
    }
    return words;
  }
  return split_words(line);
}

ThermoBlock read_thermo_table(const std::filesystem::path& path,
                              const std::vector<std::string>& wanted) {
  const Executor exec = Executor::cpu(1);
  TableReader table(exec, path);
  std::vector<std::string> names = table.names();
  std::erase_if(names, [&](const auto& name) { return !is_wanted(wanted, lower_case(name)); });
  ThermoBlock block{.place = path.string() + ":1", .names = {}, .columns = {}};
  for (const Column& column : table.read(exec, names)) {
    const Array<double, 1> values = numbers_of<double>(exec, column);
    block.names.push_back(lower_case(column.name));
    block.columns.emplace_back(values.data(), values.data() + values.size());
  }
  return block;
}

}  // namespace

std::optional<double> ThermoBlock::value(const std::string& name, Index row) const {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(columns[found - names.begin()][row]);
}

void ThermoReader::read_on() {
  LineReader lines(path_);
  is_log_ |= lines.preview().starts_with("LAMMPS (");
  if (is_log_) lines.seek(read_to_);
  while (const std::optional<std::string_view> line = lines.next_filled_line()) {
    if (lines.is_unterminated()) break;
    take(trimmed(*line), lines);
    read_to_ = lines.place();
  }
  if (!is_log_) blocks_ = {read_thermo_table(path_, wanted_)};
}

void ThermoReader::take(std::string_view line, const LineReader& lines) {
  has_ended_ = line.starts_with("Total wall time");
  if (line.starts_with("Per MPI rank memory") || line.starts_with("Memory usage per")) {
    blocks_.push_back({.place = {},
                       .names = {},
                       .columns = {},
                       .is_from_log = true,
                       .follows_dump = std::exchange(follows_dump_, false),
                       .has_dump = !dumps_.empty(),
                       .is_minimization = std::exchange(minimizes_, false)});
    is_log_ = is_in_run_ = true;
    width_ = 0;
    multi_line_.clear();
    new_step_.reset();
  } else if (!is_in_run_) {
    take_command(split_words(line));
  } else if (line.starts_with("Loop time") || line.find("LAMMPS (") != std::string_view::npos) {
    end_multi_line(lines);  // The second is the top of the log that a restart has appended.
    is_in_run_ = false;
  } else if (line.starts_with("-----") && line.find(" Step ") != std::string_view::npos) {
    end_multi_line(lines);
    multi_line_ = concat("step = ", split_words(line.substr(line.find(" Step ") + 6)).front());
  } else if (!multi_line_.empty()) {
    const Words words = split_words(line);
    if (words.size() % 3 == 0 && words[1] == "=") multi_line_ += concat(" ", line);
  } else if (width_ > 0) {
    take_row(words_of(line));
  } else if (line != "---" && !line.starts_with("WARNING")) {
    take_names(words_of(line), lines);
  }
}

void ThermoReader::take_command(const Words& words) {
  if (words.size() < 2) return;
  const std::string_view command = words[0];
  if (command == "dump") dumps_.emplace(words[1]);
  if (command == "undump") dumps_.erase(std::string(words[1]));
  follows_dump_ |= command == "dump";
  minimizes_ |= command == "minimize";
  if (command == "reset_timestep") new_step_ = parse_real(words[1]);
  if (blocks_.empty()) return;
  ThermoBlock& last = blocks_.back();
  last.is_minimization |= command == "Minimization";
  if (command != "write_dump" || last.rows() == 0) return;
  last.written_as = new_step_ ? new_step_ : last.value("step", last.rows() - 1);
}

void ThermoReader::take_names(const Words& names, const LineReader& lines) {
  ThermoBlock& block = blocks_.back();
  block.place = lines.where();
  width_ = names.size();
  places_.clear();
  for (std::size_t k = 0; k < names.size(); ++k) {
    const std::string name = lower_case(names[k]);
    if (!is_wanted(wanted_, name) || std::ranges::count(block.names, name) > 0) continue;
    block.names.push_back(name);
    places_.push_back(k);
  }
  block.columns.resize(places_.size());
}

// Among the rows, LAMMPS prints warnings and what `fix print` gives.
void ThermoReader::take_row(const Words& words) {
  const auto is_real = [](std::string_view word) { return parse_real(word).has_value(); };
  if (words.size() != width_ || !std::ranges::all_of(words, is_real)) return;
  for (std::size_t k = 0; k < places_.size(); ++k)
    blocks_.back().columns[k].push_back(parse_real(words[places_[k]]).value_or(0.0));
}

void ThermoReader::end_multi_line(const LineReader& lines) {
  const std::string text = std::exchange(multi_line_, {});
  const Words words = split_words(text);
  if (words.empty()) return;
  Words names;
  Words values;
  for (std::size_t k = 0; k + 2 < words.size(); k += 3) {
    names.push_back(words[k]);
    values.push_back(words[k + 2]);
  }
  if (width_ == 0) take_names(names, lines);
  take_row(values);
}

std::vector<ThermoBlock> read_thermo(const std::filesystem::path& path,
                                     const std::vector<std::string>& wanted) {
  ThermoReader reader(path, wanted);
  reader.read_on();
  return reader.blocks();
}

}  // namespace amorpha::io
