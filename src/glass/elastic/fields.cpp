#include "core/cpu_backend.hpp"
#include "glass/elastic/fields_impl.hpp"

namespace amorpha::glass {

extern template struct FieldKernels<Cuda>;

namespace {

template <class Run>
decltype(auto) with_fields(const Solid& solid, Run run) {
  return dispatch(solid.exec, [&]<class Backend>(Backend backend) {
    return run(FieldKernels<Backend>{}, backend);
  });
}

}  // namespace

View<const double, 1> masses_of(const Solid& solid, View<const double, 1> given,
                                Array<double, 1>& storage) {
  const Interactions& system = solid.system;
  require(given.empty() || given.size() == system.size, system.operation, ": there are ",
          system.size, " particles, but ", given.size(), " masses");
  require_on_device(solid.exec, given, system.operation, "the masses");
  if (!given.empty() || system.law.masses.empty()) return given;
  storage = with_fields(
      solid, [&](auto kernels, auto backend) { return kernels.masses_by_kind(backend, solid); });
  return storage.view();
}

Array<double, 1> root_masses(const Solid& solid, View<const double, 1> masses) {
  return with_fields(solid, [&](auto kernels, auto backend) {
    return kernels.root_masses(backend, solid, masses);
  });
}

void write_translations(const Solid& solid, const Array<double, 1>& weights, const Panels& out) {
  with_fields(solid, [&](auto kernels, auto backend) {
    kernels.translations(backend, solid.dimension(), weights.data(), out);
  });
}

Translations::Translations(const Solid& solid, View<const double, 1> masses)
    : exec_(solid.exec), store_(exec_, 1, solid.lines(), narrow_panel) {
  write_translations(solid, root_masses(solid, masses), store_.all());
}

void Translations::remove_from(const Panels& vectors) const {
  combine(exec_, vectors, store_.all(), gram(exec_, store_.all(), vectors) * -1.0, vectors);
}

void write_noise(const Solid& solid, const Panels& out) {
  with_fields(solid, [&](auto kernels, auto backend) { kernels.noise(backend, solid, out); });
}

void weigh(const Solid& solid, const Array<double, 1>& weights, bool divides, const Panels& from,
           const Panels& to) {
  with_fields(solid, [&](auto kernels, auto backend) {
    kernels.weigh(backend, solid.dimension(), weights.data(), divides, from.data, to);
  });
}

void write_by_row(const Executor& exec, const Bonds& bonds, const Panels& from, Index vectors,
                  double* to) {
  dispatch(exec, [&]<class Backend>(Backend backend) {
    FieldKernels<Backend>::by_row(backend, bonds, from, vectors, to);
  });
}

Array<bool, 1> rattlers_by_row(const Solid& solid) {
  return with_fields(solid,
                     [&](auto kernels, auto backend) { return kernels.rattlers(backend, solid); });
}

void describe_modes(const Solid& solid, View<const double, 1> masses, double zero, Modes& modes) {
  std::vector<double> reciprocals = modes.eigenvalues;
  for (double& value : reciprocals) value = value > zero ? 1 / value : 0;
  const Array<double, 1> compliances = uploaded(solid.exec, reciprocals);
  modes.participation_ratios =
      column_sums(solid.exec, with_fields(solid, [&](auto kernels, auto backend) {
                    return kernels.describe(backend, masses, compliances.data(), modes);
                  }));
  for (double& ratio : modes.participation_ratios) {
    ratio = 1.0 / (static_cast<double>(solid.backbone) * ratio);
  }
}

}  // namespace amorpha::glass
