#include "workflow/runner/schedule.hpp"

#include <omp.h>

#include <algorithm>

#include "core/batch.hpp"
#include "io/decompressor.hpp"

namespace amorpha::workflow {
namespace {

// Seconds, from the benchmarks of whole runs.
constexpr double gpu_start = 0.3;
constexpr double parsing_a_row = 70e-9;
constexpr double printing_a_row = 150e-9;
constexpr double inflating_a_row = 80e-9;
constexpr double relaxing_a_row = 300e-6;
/// The first frames on the CPU also clear new memory, and search for bonds that later ones keep.
constexpr double cold_frames = 12.0;
constexpr double cold_surcharge = 1.5;
/// A GPU is worth about this many cores, if its threads bring it the text quickly enough.
constexpr double gpu_cores = 200.0;
constexpr double bringing_a_row = 8e-9;

/// The launches and waits that a frame costs on a GPU, however small it is.
double gpu_frame_seconds(const Plan& plan) {
  if (plan.joins_batches()) return 40e-6;
  return plan.is_costly() ? 30e-3 : 1e-3;
}

int within_threads(Index workers, int threads) {
  // OMP_PROC_BIND would put the teams of all workers on the same cores.
  if (omp_get_proc_bind() != omp_proc_bind_false && workers < threads) return 1;
  return static_cast<int>(std::min<Index>(workers, threads));
}

/// How many frames of this size to process side by side, each with a share of the threads.
int cpu_workers(int threads, Index particles) {
  // Other frames fill one's serial steps, as long as their memory is no burden.
  constexpr Index most_rows = 40'000'000;
  Index workers = (least_rows_per_thread * threads - 1) / std::max<Index>(particles, 1) + 1;
  workers = std::max(workers, std::min<Index>(threads / 4, most_rows / (particles + 1)));
  return within_threads(workers, threads);
}

/// Some read their text while the GPU works for the others.
int gpu_workers(const Executor& exec, Index rows) {
  constexpr Index most_workers = 8;
  constexpr Index row_bytes = 500;
  // The pool keeps an eighth of the memory; beyond that a second worker is still worth a half.
  const auto memory = static_cast<Index>(survey_gpus().gpus.at(exec.device().gpu).memory);
  const Index fitting = memory / (row_bytes * std::max<Index>(rows, 1));
  return within_threads(std::clamp<Index>(fitting / 8, fitting >= 4 ? 2 : 1, most_workers),
                        exec.threads());
}

}  // namespace

bool gpu_finishes_sooner(const Plan& plan, const FramePairs& pairs, int threads, int ranks) {
  // Where the device shows in the digits, the choice must not depend on threads or ranks.
  if (plan.relaxer.is_on || !plan.all_declare(&Declaration::has_same_bits_on_gpu)) {
    threads = 8;
    ranks = 1;
  }
  const io::FrameHeader& first = pairs.first().current->header();
  const auto rows = static_cast<double>(first.count);
  double core_seconds = rows * (parsing_a_row + (plan.wants("fields") ? printing_a_row : 0.0));
  for (const PlannedAnalysis& planned : plan.analyses)
    core_seconds += planned.analysis->core_seconds(first);
  if (plan.relaxer.is_on) core_seconds += rows * relaxing_a_row;

  const double frames = std::ceil(pairs.expected_frames() / ranks);
  const double in_one_file = threads >= io::Decompressor::fewest_sharing ? threads / 3.0 : 1.0;
  const double streams =
      std::clamp<double>(static_cast<double>(pairs.files().size()), in_one_file, threads);
  const double least = pairs.is_compressed() ? rows * inflating_a_row / streams : 0.0;
  const double on_cpu = std::max(least, core_seconds / threads + (streams > 1.0 ? least : 0.0));
  const double on_gpu = std::max(
      {least, core_seconds / gpu_cores + gpu_frame_seconds(plan), rows * bringing_a_row / threads});
  return gpu_start + frames * on_gpu <
         (frames + cold_surcharge * std::min(frames, cold_frames)) * on_cpu;
}

Schedule plan_schedule(const Executor& exec, const io::Source& source, const Plan& plan,
                       const FramePairs& pairs, int ranks) {
  constexpr Index most_costly_twice_on_gpu = 200'000;
  const Index particles = pairs.first().current->header().count;
  Schedule schedule{.workers = 0, .longest_run = pairs.longest_run(plan.wants("fields"))};
  // The other analyses' grids may have to take turns in memory.
  schedule.keeps_host_blocks = plan.joins_batches();
  // A program's frames are taken on its own thread, and ahead of time only from a sequence.
  const bool takes_batches = source.supply ? source.size.has_value() : exec.is_cuda();
  const bool is_live = plan.reading.follows || source.is_pipe();
  if (takes_batches && !is_live && plan.joins_batches())
    schedule.batch = frames_in_batch(exec, particles);
  if (source.supply) return schedule;

  schedule.workers = exec.is_cuda() ? gpu_workers(exec, particles * schedule.batch)
                                    : cpu_workers(exec.threads(), particles);
  if (plan.is_costly() && exec.is_cuda())
    schedule.workers = std::min(schedule.workers, particles <= most_costly_twice_on_gpu ? 2 : 1);
  // A worker without a frame would only take threads from the others.
  const double frames = std::ceil(pairs.expected_frames() / ranks);
  if (frames < schedule.workers) schedule.workers = static_cast<int>(frames);
  return schedule;
}

}  // namespace amorpha::workflow
