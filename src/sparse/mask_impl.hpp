#pragma once

#include "sparse/csr.hpp"
#include "sparse/numbers.hpp"

namespace amorpha::sparse {

/// The places at which a mask of booleans is true, rising.
template <class I, class Backend>
[[nodiscard]] Array<I, 1> true_places(Backend backend, Numbers mask) {
  Array<I, 1> before_array(backend.exec, {mask.size() + 1});
  I* before = before_array.data();
  for_each(backend, mask.size(), [=] AMORPHA_HD(Index k) { before[k] = mask.is_true(k) ? 1 : 0; });
  Array<I, 1> result(backend.exec, {scan_lengths(backend, before_array)});
  I* places = result.data();
  for_each(backend, mask.size(), [=] AMORPHA_HD(Index k) {
    if (before[k + 1] > before[k]) places[before[k]] = static_cast<I>(k);
  });
  return result;
}

}  // namespace amorpha::sparse
