#include "core/cpu_backend.hpp"
#include "particles/identity_impl.hpp"

namespace amorpha::particles {

extern template struct IdentityKernels<Cuda>;

IdIndex index_ids(const Executor& exec, View<const std::int64_t, 1> ids, std::string_view name) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return IdentityKernels<Backend>::index(backend, ids, name);
  });
}

Matches match_ids(const Executor& exec, const IdIndex& ids, View<const std::int32_t, 1> rows,
                  const IdIndex& other) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return IdentityKernels<Backend>::match(backend, ids, rows, other);
  });
}

}  // namespace amorpha::particles
