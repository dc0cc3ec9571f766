#pragma once

// Numbers for each step of a run: the thermo output in a LAMMPS log, or a table.

#include <amorpha/core/config.hpp>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/line_reader.hpp"
#include "io/text.hpp"

namespace amorpha::io {

/// The rows under one header.
struct ThermoBlock {
  std::string place;
  std::vector<std::string> names;  ///< In lower case.
  std::vector<std::vector<double>> columns;
  bool is_from_log = false;
  bool follows_dump = false;  ///< The log has a `dump` command since the block before.
  bool has_dump = false;      ///< One has been defined, and not undone.
  bool is_minimization = false;
  /// The step of the frame that a `write_dump` has made of the last row's state.
  std::optional<double> written_as = std::nullopt;

  [[nodiscard]] Index rows() const { return columns.empty() ? 0 : std::ssize(columns[0]); }
  [[nodiscard]] std::optional<double> value(const std::string& name, Index row) const;
};

/// Reads each run in a log, whose thermo style may be one line, `multi` or `yaml`, or a table.
class ThermoReader {
 public:
  /// It keeps the columns among `wanted`, or all if that is empty.
  explicit ThermoReader(std::filesystem::path path, std::vector<std::string> wanted = {})
      : path_(std::move(path)), wanted_(std::move(wanted)) {}

  /// Reads what the file has gained, but for a log's cut-off last line.
  /// @throws FileError or FormatError
  void read_on();

  [[nodiscard]] const std::vector<ThermoBlock>& blocks() const { return blocks_; }
  /// LAMMPS has printed its last line.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  void take(std::string_view line, const LineReader& lines);
  void take_command(const Words& words);
  void take_names(const Words& names, const LineReader& lines);
  void take_row(const Words& words);
  void end_multi_line(const LineReader& lines);

  std::filesystem::path path_;
  std::vector<std::string> wanted_;
  std::vector<ThermoBlock> blocks_;
  Place read_to_{};
  bool is_log_ = false;
  bool is_in_run_ = false;
  bool has_ended_ = false;
  std::size_t width_ = 0;            ///< Of the run's rows; 0 until it has a header.
  std::vector<std::size_t> places_;  ///< Of the columns that are kept.
  std::string multi_line_;           ///< "name = value …" of a row in the style `multi`.
  // What the commands since the last run have said.
  std::set<std::string> dumps_;
  bool follows_dump_ = false;
  bool minimizes_ = false;
  std::optional<double> new_step_;
};

/// Reads the whole file once.
[[nodiscard]] std::vector<ThermoBlock> read_thermo(const std::filesystem::path& path,
                                                   const std::vector<std::string>& wanted);

}  // namespace amorpha::io
