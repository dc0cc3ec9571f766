#include "core/cpu_backend.hpp"
#include "particles/identity_impl.hpp"

namespace amorpha::particles {

extern template struct IdentityKernels<Cuda>;

namespace {

std::optional<TwinIds> index_unless_twins(const Executor& exec, View<const std::int64_t, 1> ids,
                                          IdIndex& index) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return IdentityKernels<Backend>::index(backend, ids, index);
  });
}

}  // namespace

std::optional<TwinIds> find_twin_ids(const Executor& exec, View<const std::int64_t, 1> ids) {
  IdIndex unused;
  return index_unless_twins(exec, ids, unused);
}

IdIndex index_ids(const Executor& exec, View<const std::int64_t, 1> ids, std::string_view name) {
  IdIndex index;
  if (const std::optional<TwinIds> twins = index_unless_twins(exec, ids, index)) {
    throw InvalidArgument(concat(name, " has a duplicate id: ", twins->id, " is in rows ",
                                 twins->first, " and ", twins->second));
  }
  return index;
}

Array<std::int64_t, 1> gather_ids(const Executor& exec, View<const std::int64_t, 1> ids,
                                  View<const std::int32_t, 1> rows) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return IdentityKernels<Backend>::gather(backend, ids, rows);
  });
}

Matches match_ids(const Executor& exec, View<const std::int64_t, 1> ids, const IdIndex& other) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return IdentityKernels<Backend>::match(backend, ids, other);
  });
}

}  // namespace amorpha::particles
