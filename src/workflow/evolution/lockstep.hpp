#pragma once

#include <amorpha/core/config.hpp>
#include <amorpha/workflow/ranks.hpp>
#include <vector>

namespace amorpha::workflow {

/// Keeps ranks at the same point of a job. Every rank makes the same calls, and none is cut short
/// by a stop check. Another rank's failure is thrown on the first by its next gather().
class Lockstep {
 public:
  explicit Lockstep(const Ranks& ranks) : ranks_(ranks) {}

  /// The first rank's value.
  [[nodiscard]] Index broadcast(Index value) const;

  /// On the first rank, those of all ranks' messages that are not empty.
  [[nodiscard]] std::vector<std::string> gather(const std::string& message) const;

  /// No rank leaves until all have arrived.
  void meet() const;

  /// This rank's part of a list. The first rank's is never the smaller.
  template <class T>
  [[nodiscard]] std::span<const T> share_of(const std::vector<T>& all) const {
    const std::size_t begin = share_start(all.size(), ranks_.rank());
    return std::span(all).subspan(begin, share_start(all.size(), ranks_.rank() + 1) - begin);
  }

  [[nodiscard]] const Ranks& ranks() const { return ranks_; }

 private:
  [[nodiscard]] std::size_t share_start(std::size_t items, int rank) const {
    return (items * rank + ranks_.size() - 1) / ranks_.size();
  }

  Ranks ranks_;
  Executor exec_ = Executor::cpu(1);
};

}  // namespace amorpha::workflow
