#pragma once

// The GPU's side of batch.hpp.

#include <amorpha/core/config.hpp>
#include <amorpha/core/executor.hpp>
#include <deque>
#include <functional>
#include <vector>

#include "core/fiber.hpp"
#include "core/kept_blocks.hpp"

namespace amorpha::cuda {

class Batch {
 public:
  explicit Batch(Executor exec);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  /// See Batcher::run.
  void run(Index count, const std::function<void(const Executor&, Index)>& work);

  /// This thread's latest batch, if it works on that stream.
  [[nodiscard]] static Batch* on(Device device, void* stream);
  /// Whether the caller is one of several items in step.
  [[nodiscard]] static bool is_in_step();

  // These three do nothing, or give false, unless is_in_step().

  static bool pass_turn();
  /// See defer_launch.
  static bool defer(const void* kernel, unsigned blocks, int block, const void* arguments,
                    std::size_t bytes);
  /// Returns once the item's deferred launches are queued on the stream.
  static void drain();

  /// For an item in step: copies to the host after its launches, with the other items' copies.
  static void download(const void* from, void* to, std::size_t bytes);

  /// Memory of just this size that an item has released, or null.
  [[nodiscard]] void* reuse(std::size_t bytes);
  void keep(void* data, std::size_t bytes);
  /// Gives the kept memory back to the pool.
  void free_kept();

 private:
  struct Launch {
    const void* kernel;
    unsigned blocks;
    int block;
    std::size_t start;  ///< Of its job, in Item::jobs.
    std::size_t stride;
  };

  struct Download {
    const void* from = nullptr;
    void* to = nullptr;
    std::size_t bytes = 0;
  };

  struct Item {
    Fiber fiber;
    std::vector<Launch> launches;
    std::vector<char> jobs;
    Download download;
  };

  void run_in_step(Index count, const std::function<void(const Executor&, Index)>& work);
  /// Waits for the others, and throws what has stopped the batch.
  void end_turn();
  /// Does what these items have deferred. False if there was nothing.
  bool flush(const std::vector<Item*>& items);
  void launch_merged(const std::vector<Item*>& items);
  /// Frees what the last batch did not ask for, so that memory follows the frames.
  void trim_kept();

  Executor exec_;
  Batch* outer_;
  std::deque<Item> items_;
  Item* current_ = nullptr;
  std::exception_ptr failure_;
  int exceptions_under_way_ = 0;  ///< This and the next, when the batch began.
  std::exception_ptr handled_;
  KeptBlocks kept_;
  /// Released since the last flush, so deferred launches may yet use them.
  std::vector<std::pair<void*, std::size_t>> released_;
};

/// Copies from the host in the arguments of kernels, which join batches.
void pass_to_kernel(const Executor& exec, const void* from, void* to, std::size_t bytes);
/// Copies within the GPU, by a kernel that joins batches.
void copy_by_kernel(const Executor& exec, const void* from, void* to, std::size_t bytes);

}  // namespace amorpha::cuda
