#include "core/cuda_backend.cuh"
#include "random/streams_impl.hpp"

namespace amorpha {

template <class Body>
void for_each_entry(Cuda backend, Index rows, Index columns, Body body) {
  for_each(backend, rows * columns, [=] AMORPHA_HD(Index i) { body(i / columns, i % columns); });
}

template struct random::Draws<Cuda>;

}  // namespace amorpha
