#include "particles/fields/rows.hpp"

#include "core/cpu_backend.hpp"
#include "particles/fields/rows_impl.hpp"

namespace amorpha::particles {

extern template struct FieldCastKernels<Cuda, double>;
extern template struct FieldCastKernels<Cuda, std::int64_t>;
extern template struct FieldCastKernels<Cuda, std::int32_t>;
extern template struct FieldCastKernels<Cuda, bool>;
extern template struct FieldRowKernels<Cuda, double>;
extern template struct FieldRowKernels<Cuda, std::int32_t>;
extern template struct FieldRowKernels<Cuda, bool>;
extern template struct FieldValueKernels<Cuda>;

template <class T>
Array<double, 1> as_reals(const Executor& exec, View<const T, 1> values) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return FieldCastKernels<Backend, T>::as_reals(backend, values);
  });
}

template <class T>
void gather_or_fill(const Executor& exec, View<const std::int32_t, 1> rows, View<const T, 2> values,
                    T missing, T* result) {
  dispatch(exec, [&]<class Backend>(Backend backend) {
    FieldRowKernels<Backend, T>::gather(backend, rows, values, missing, result);
  });
}

Array<double, 1> where_flagged(const Executor& exec, View<const double, 1> values,
                               View<const double, 1> flags) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return FieldValueKernels<Backend>::where_flagged(backend, values, flags);
  });
}

Array<double, 1> sines(const Executor& exec, View<const double, 1> angles, double shift) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return FieldValueKernels<Backend>::sines(backend, angles, shift);
  });
}

Array<bool, 1> all_flags(const Executor& exec, Index rows) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return FieldValueKernels<Backend>::all_flags(backend, rows);
  });
}

template Array<double, 1> as_reals(const Executor&, View<const std::int64_t, 1>);
template Array<double, 1> as_reals(const Executor&, View<const std::int32_t, 1>);
template Array<double, 1> as_reals(const Executor&, View<const bool, 1>);
template Array<double, 1> as_reals(const Executor&, View<const double, 1>);
template void gather_or_fill(const Executor&, View<const std::int32_t, 1>, View<const double, 2>,
                             double, double*);
template void gather_or_fill(const Executor&, View<const std::int32_t, 1>,
                             View<const std::int32_t, 2>, std::int32_t, std::int32_t*);
template void gather_or_fill(const Executor&, View<const std::int32_t, 1>, View<const bool, 2>,
                             bool, bool*);

}  // namespace amorpha::particles
