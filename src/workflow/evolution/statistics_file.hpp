#pragma once

#include <amorpha/io/output_file.hpp>

#include "workflow/evolution/statistics_layout.hpp"

namespace amorpha::workflow {

/// A table of the best or the mean organism, with a row for each generation. It is a partial file
/// until commit(), and is open only during a call, as a job may have thousands.
class StatisticsFile {
 public:
  /// Keeps an earlier run's rows up to `generation`, and those that follow on up to `reached`; none
  /// if that is 0. A run repeats exactly, so they are the rows that it would write again.
  /// @throws FormatError if those are not as this class or the original program wrote them.
  StatisticsFile(std::filesystem::path path, const StatisticsLayout& layout, Index generation,
                 Index reached);

  /// The generation of the last row; −1 if there is none.
  [[nodiscard]] Index last_generation() const { return last_generation_; }

  /// The first row is that of `generation`. Those that the file has are skipped.
  void append(Index generation, const evolve::History& history, Index replicate, Index cells);
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  void sync();
  void commit();

 private:
  [[nodiscard]] io::OutputFile open() const;
  void write(io::OutputFile& file, std::string text);

  std::filesystem::path path_;
  const StatisticsLayout* layout_;
  io::OutputMark mark_;
  Index last_generation_ = -1;
};

/// Reads only the end of the file. Gives 0 if it is absent, or has no row there.
[[nodiscard]] Index generation_of_last_row(const std::filesystem::path& statistics);

}  // namespace amorpha::workflow
