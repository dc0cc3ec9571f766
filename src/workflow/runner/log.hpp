#pragma once

#include <mutex>

#include "io/trajectory/thermo.hpp"
#include "workflow/runner/plan.hpp"

namespace amorpha::workflow {

/// Finds each frame's row in the file of --log. docs/fields.md gives the rules. Several threads may
/// use it at once.
class Log {
 public:
  /// @throws FileError, or FormatError if the file has no thermo output.
  Log(const Executor& exec, const Plan& plan, const Reporter& reporter);

  /// The columns of all runs, but for the step.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// NaN for what the log lacks. If the input is live, it waits for a log that lags behind.
  /// @throws FormatError if it cannot tell which of several rows is the frame's.
  [[nodiscard]] std::map<std::string, double> values_at(const Executor& exec,
                                                        const io::FrameHeader& frame,
                                                        bool is_reference) const;

 private:
  /// A row that could be a frame's.
  struct Candidate {
    std::size_t block;
    Index row;
    int merit;                   ///< How likely a dump is to have been written there.
    particles::CellMatrix cell;  ///< NaN where the row does not say.
  };
  using Lock = std::unique_lock<std::mutex>;

  void read_on() const;
  void await(const Executor& exec, Lock& lock, const std::function<bool()>& has_come) const;
  [[nodiscard]] std::optional<double> key_of(const io::FrameHeader& frame) const;
  [[nodiscard]] const std::vector<Candidate>& candidates(double key) const;
  [[nodiscard]] std::optional<Candidate> choose(const Executor& exec, const io::FrameHeader& frame,
                                                double key, bool is_in_source) const;
  /// The source's frames with this step.
  [[nodiscard]] const std::vector<std::pair<Index, particles::Cell>>& frames_at(
      const Executor& exec, const io::FrameHeader& frame) const;

  const Plan& plan_;
  const Reporter& reporter_;
  std::vector<std::string> names_;

  mutable std::mutex mutex_;
  mutable io::ThermoReader reader_;
  mutable std::optional<std::uintmax_t> size_;           ///< Of the file, when it was last read.
  mutable std::optional<std::uintmax_t> given_up_size_;  ///< When waiting was last in vain.
  mutable std::string key_name_;                         ///< Empty if rows count the frames.
  mutable std::set<std::tuple<double, std::size_t, Index>> rows_;  ///< Key, block and row.
  mutable std::pair<std::size_t, Index> indexed_;                  ///< The next block and row.
  mutable std::optional<double> last_key_;
  mutable std::pair<std::optional<double>, std::vector<Candidate>> recent_;
  mutable std::map<std::int64_t, std::vector<std::pair<Index, particles::Cell>>> frames_;
  mutable Index scanned_ = 0;
  mutable std::set<std::string> said_;
};

}  // namespace amorpha::workflow
