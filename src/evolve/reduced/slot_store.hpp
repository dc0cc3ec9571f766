#pragma once

#include <amorpha/evolve/genome.hpp>
#include <vector>

#include "evolve/reduced/kernels.hpp"

namespace amorpha::evolve {

template <class T>
void upload(const Executor& exec, std::span<const T> from, T* to) {
  copy_bytes(exec, from.data(), Device{}, to, exec.device(), from.size_bytes());
}

template <class T>
Array<T, 1> uploaded(const Executor& exec, const std::vector<T>& values) {
  return to_device(exec, View<const T, 1>(values.data(), {std::ssize(values)}));
}

template <class T>
std::vector<T> downloaded(const Executor& exec, const T* from, Index count) {
  std::vector<T> values(static_cast<std::size_t>(count));
  copy_bytes(exec, from, exec.device(), values.data(), Device{}, values.size() * sizeof(T));
  return values;
}

/// Owns slots on a device, and moves genomes in and out.
class SlotStore {
 public:
  SlotStore(const Executor& exec, Index count, Index length);

  [[nodiscard]] Slots slots() const { return slots_; }

  /// Puts genomes in the slots from `first` on, and scores them.
  void put(const Executor& exec, const Scorer& scorer, std::span<const Genome> genomes, Index first,
           double* phenotype = nullptr);
  [[nodiscard]] std::vector<Genome> get(const Executor& exec,
                                        const std::vector<std::int32_t>& listed) const;

 private:
  Array<Word, 2> words_;
  Array<Score, 1> scores_;
  Slots slots_;
};

}  // namespace amorpha::evolve
