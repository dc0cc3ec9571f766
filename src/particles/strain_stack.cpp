#include <omp.h>

#include <amorpha/particles/strain_stack.hpp>

#include "core/batch.hpp"
#include "particles/frame_comparison.hpp"

namespace amorpha::particles {
namespace {

/// Copies a frame's array into its layer of the stack, and frees it.
template <class T, int Rank>
void move_into(const Executor& exec, Array<T, Rank>& own, Array<T, Rank + 1>& stack, Index layer) {
  copy_bytes(exec, own.data(), exec.device(), stack.data() + layer * own.size(), exec.device(),
             own.size() * sizeof(T));
  own = {};
}

void add_frame(const Executor& exec, const StrainReference& prepared, const Frame& frame,
               Index layer, StrainStack& stack) {
  LocalStrain& strain = stack.frames[layer];
  try {
    require(frame.positions.size() == stack.d2min.extent(1), "it has ", frame.positions.size(),
            " particles, but the first has ", stack.d2min.extent(1));
    strain = local_strain(exec, prepared, frame);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(concat("frame ", layer, " of the stack: ", error.what()));
  }
  stack.doubts[layer] = describe_doubts(strain);
  move_into(exec, strain.d2min, stack.d2min, layer);
  move_into(exec, strain.gradient, stack.gradient, layer);
  move_into(exec, strain.neighbors, stack.neighbors, layer);
  move_into(exec, strain.valid, stack.valid, layer);
  move_into(exec, strain.nonaffine_displacement, stack.nonaffine_displacement, layer);
}

}  // namespace

StrainStack local_strains(const Executor& exec, const StrainReference& prepared,
                          std::span<const Frame> frames) {
  const Index count = std::ssize(frames);
  const Index n = frames.empty() ? 0 : frames[0].positions.size();
  const Index dimension = prepared.data().stored.dimension;
  StrainStack stack{
      .d2min = {exec, {count, n}},
      .gradient = {exec, {count, n, dimension, dimension}},
      .neighbors = {exec, {count, n}},
      .valid = {exec, {count, n}},
      .nonaffine_displacement = {exec,
                                 {prepared.data().options.displacements ? count : 0, n, dimension}},
      .frames = std::vector<LocalStrain>(frames.size()),
      .doubts = std::vector<std::vector<std::string>>(frames.size())};
  const Index batch = frames_in_batch(exec, n);
  const auto add_range = [&](const Executor& worker, Index begin, Index end) {
    Batcher batcher(worker);
    for (Index first = begin; first < end; first += batch) {
      batcher.run(std::min(batch, end - first), [&](const Executor& item, Index k) {
        add_frame(item, prepared, frames[first + k], first + k, stack);
      });
    }
  };
  // The checks of a small frame take the host longer than its fits take the GPU.
  constexpr Index most_gpu_workers = 8;
  constexpr Index batches_in_range = 8;
  const Index range = batches_in_range * batch;
  if (!exec.is_cuda() || batch == 1 || count <= range) {
    add_range(exec, 0, count);
    return stack;
  }
  exec.synchronize();
  const Executor team =
      exec.with_threads(static_cast<int>(std::min<Index>(exec.threads(), most_gpu_workers)));
  const Executor alone = exec.with_threads(1).with_stop_check({});
  for_each_chunk(Cpu{team}, count, range, [&](Index begin, Index end) {
    add_range(worker_executor(alone, omp_get_thread_num()), begin, end);
  });
  return stack;
}

}  // namespace amorpha::particles
