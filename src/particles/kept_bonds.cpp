#include <unistd.h>

#include "core/cpu_backend.hpp"
#include "particles/kept_bonds_impl.hpp"

namespace amorpha::particles {

extern template struct KeptBondKernels<Cuda>;

namespace {

/// Listing takes about as long as this many frames save.
constexpr Index uses_before_listing = 8;

/// A sixteenth of the device's memory, up to a length of list beside which the search costs little.
Index most_kept_entries(const Executor& exec, Index particles) {
  constexpr Index entry_bytes = 5;
  constexpr Index most_per_particle = 128;
  const auto memory = exec.is_cuda()
                          ? static_cast<Index>(survey_gpus().gpus.at(exec.device().gpu).memory)
                          : Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return std::min(memory / 16 / entry_bytes, most_per_particle * particles);
}

std::optional<KeptBonds> try_to_list(const Executor& exec, const CellList& list) {
  try {
    return dispatch(exec, [&]<class Backend>(Backend backend) {
      return KeptBondKernels<Backend>::list(backend, list, most_kept_entries(exec, list.size));
    });
  } catch (const OutOfMemory&) {
    return std::nullopt;
  }
}

}  // namespace

BondLists BondKeeper::use(const Executor& exec, const CellList& list) const {
  const bool can_list = list.size > 0 && (list.cell.dimension == 2 || list.cell.dimension == 3);
  if (can_list && ++uses_ == uses_before_listing) {
    if (std::optional<KeptBonds> listed = try_to_list(exec, list)) {
      exec.synchronize();  // Later frames may come on other streams.
      bonds_ = std::move(*listed);
      [](auto&... arrays) { (arrays.detach_from_stream(), ...); }(
          bonds_.starts, bonds_.counts, bonds_.wraps, bonds_.others, bonds_.images);
      has_bonds_ = true;
    }
  }
  if (!has_bonds_) return {};
  return {bonds_.starts.data(), bonds_.counts.data(), bonds_.wraps.data(), bonds_.others.data(),
          bonds_.images.data()};
}

}  // namespace amorpha::particles
