#pragma once

#include <amorpha/io/output_file.hpp>

#include "workflow/evolution/statistics_layout.hpp"

namespace amorpha::workflow {

/// A table of the best or the mean organism, with a row for each generation. It is a partial file
/// until commit(), and is open only during a call, as a job may have thousands.
class StatisticsFile {
 public:
  /// Keeps an earlier run's rows up to `generation`, unless that is 0.
  /// @throws FormatError if those are not as this class or the original program wrote them.
  StatisticsFile(std::filesystem::path path, const StatisticsLayout& layout, Index generation);

  /// The generation of the last row; 0 if there is none.
  [[nodiscard]] Index last_generation() const { return last_generation_; }

  /// The first row is that of `generation`.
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
  Index last_generation_ = 0;
};

}  // namespace amorpha::workflow
