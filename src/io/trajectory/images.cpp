#include "io/trajectory/images.hpp"

#include "core/cpu_backend.hpp"
#include "core/small_factorizations.hpp"
#include "particles/lattice.hpp"

namespace amorpha::io {

Array<std::int32_t, 2> images_between(const Executor& exec, View<const double, 2> wrapped,
                                      View<const double, 2> unwrapped, const particles::Cell& cell,
                                      bool is_scaled) {
  Matrix<3> vectors = particles::head<3>(cell.vectors);
  if (vectors[2] == Vector<3>{}) vectors[2][2] = 1.0;
  const Inverse<3> fractions = invert(vectors);
  if (fractions.determinant == 0.0) return {};  // There is no cell to unwrap in.
  const Vector<3> origin = particles::head<3>(cell.origin);
  const Index width = unwrapped.extent(1);
  Array<std::int32_t, 2> images(exec, unwrapped.shape());
  for_each(Cpu{exec}, wrapped.extent(0), [&](Index row) {
    const Vector<3> near{wrapped(row, 0), wrapped(row, 1), wrapped(row, 2)};
    const Vector<3> near_fractions = times(near - origin, fractions.matrix);
    Vector<3> far = is_scaled ? near_fractions : near;
    for (Index a = 0; a < width; ++a) far[a] = unwrapped(row, a);
    const Vector<3> counts = is_scaled ? far - near_fractions : times(far - near, fractions.matrix);
    for (Index a = 0; a < width; ++a) {
      images(row, a) =
          static_cast<std::int32_t>(std::fmax(-2e9, std::fmin(std::rint(counts[a]), 2e9)));
    }
  });
  return images;
}

}  // namespace amorpha::io
