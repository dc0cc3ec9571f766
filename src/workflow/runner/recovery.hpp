#pragma once

// What a job keeps when it fails, and how it goes on from an input that was mended meanwhile.

#include <amorpha/workflow/reading.hpp>

#include "workflow/runner/output_set.hpp"

namespace amorpha::workflow {

/// Whether the same job may get further another time, with more space, memory or patience.
[[nodiscard]] bool is_passing(const std::exception& error);

class Recovery {
 public:
  /// Notes the state of the job's input files.
  Recovery(const Executor& exec, const io::Source& source, const Reading& reading,
           std::vector<std::filesystem::path> files);

  /// Their part of the job's Fingerprint.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }

  /// It parses the frames again, and is valid as long as this object.
  [[nodiscard]] SourcesChecksum sources_checksum() const;

  /// Runs `write`. If that fails, the whole frames are kept and the way on is reported.
  void keep_work_on_failure(OutputSet& outputs, const Reporter& reporter,
                            const std::function<void()>& write) const;

 private:
  struct Sources {
    std::uint32_t checksum = 0;
    std::string slice;  ///< The --frames that selects just these.
  };

  /// Of the job's first frames and their references; nothing if it has fewer.
  [[nodiscard]] std::optional<Sources> read_sources(Index frames) const;
  /// Lets the kept frames be resumed from a changed input. Gives the advice for the user.
  [[nodiscard]] std::string allow_mending(OutputSet& outputs, Index kept) const;

  const Executor& exec_;
  const io::Source& source_;
  const Reading& reading_;
  std::vector<std::filesystem::path> files_;
  std::string fingerprint_;
};

}  // namespace amorpha::workflow
