#pragma once

// A launch and a wait cost as much as a whole small frame's work on a GPU. So like items, such as
// frames, go through their ordinary code in step: each runs on a stack of its own until it needs a
// result from the GPU, and then the launches of all items are merged, one for each kernel.
//
// An item must not use the GPU while it holds a lock that another item may want. Arrays from
// another stream must outlive the batch.

#include <amorpha/core/config.hpp>
#include <amorpha/core/executor.hpp>
#include <functional>
#include <memory>

#include "core/kept_blocks.hpp"

namespace amorpha {

/// With a smaller share of a frame, CPU threads mostly wait for each other and for its serial
/// steps.
inline constexpr Index least_rows_per_thread = 16384;

/// Runs batches on the thread that made it, and keeps their GPU memory for the next. Those of one
/// thread must end in the reverse order of their making, and none is made inside an item.
class Batcher {
 public:
  using Work = std::function<void(const Executor&, Index)>;

  /// Large blocks of the host are kept only if asked for, as other threads then cannot have them.
  explicit Batcher(const Executor& exec, bool keeps_host_blocks = false);
  Batcher(const Batcher&) = delete;
  Batcher& operator=(const Batcher&) = delete;
  ~Batcher();

  /// Calls `work(exec, k)` for each k < count, and waits for the GPU. Several items get one thread
  /// each, and on the CPU they run side by side. If items throw, the earliest one's exception is
  /// rethrown.
  void run(Index count, const Work& work);

  class State;

 private:
  Executor exec_;
  std::unique_ptr<State> state_;
  bool keeps_host_blocks_;
  KeptBlocks host_blocks_;
};

/// How many frames of this size fill a batch.
[[nodiscard]] Index frames_in_batch(const Executor& exec, Index particles);

/// Lets the other items of the batch go on, while this one waits for something. False outside one.
bool pass_turn();

/// A copy with a stream for the worker of this number, which runs beside the other workers'. It
/// does not wait for the work queued on `exec`. The stream lasts as long as the process.
[[nodiscard]] Executor worker_executor(const Executor& exec, int worker);

}  // namespace amorpha
