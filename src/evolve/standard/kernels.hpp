#pragma once

// All that runs on a device. Pointers are to that device's memory.

#include "core/backend.hpp"
#include "evolve/standard/world.hpp"

namespace amorpha::evolve::standard {

// kernels.cpp and kernels.cu each have their own way to share out this work.

/// Carries out `count` orders: those listed or, with null, the first.
void make_orders(Cpu backend, const Brood& brood, const std::int32_t* listed, int count);
void make_orders(Cuda backend, const Brood& brood, const std::int32_t* listed, int count);

/// Writes an order for each cell, and carries them out.
void breed(Cpu backend, const World& world, const Brood& brood);
void breed(Cuda backend, const World& world, const Brood& brood);

/// Seats the next generation and tallies it, unless an order is deferred. See Newcomers.
void settle(Cpu backend, const World& world, const Brood& brood);
void settle(Cuda backend, const World& world, const Brood& brood);

/// A genome that is to go into a list of words.
struct Parcel {
  const Organism* organism;
  Index first_word;
};

template <class Backend>
struct Kernels {
  static void clear(Backend backend, Word* words, Index count);

  /// Does what a replicate needs before its cells choose: the running weights and the mixing.
  static void prepare(Backend backend, const World& world, const Condition* conditions);

  /// The cells of the world, by replicate and then from the worst.
  [[nodiscard]] static Array<std::int32_t, 1> rank_cells(Backend backend, const World& world);

  /// Gives the living of a replicate the children of these orders.
  static void seat_founders(Backend backend, const World& world, const Outcome* outcomes,
                            int replicate, const std::int32_t* orders);

  /// After a move that was given up.
  static void forget_heirs(Backend backend, const World& world);

  static void gather_genomes(Backend backend, const Parcel* parcels, Index count, Word* words);

  /// Writes the error of each order's child; NaN if it has none.
  static void gather_errors(Backend backend, const Brood& brood, double* errors);
};

extern template struct Kernels<Cpu>;
extern template struct Kernels<Cuda>;

/// Calls `run(kernels, backend)` for the executor's device.
template <class Run>
void with_kernels(const Executor& exec, Run run) {
  dispatch(exec, [&]<class Backend>(Backend backend) { run(Kernels<Backend>{}, backend); });
}

}  // namespace amorpha::evolve::standard
