#include <amorpha/random/streams.hpp>

#include "arrays.hpp"

namespace amorpha::python {
namespace {

/// Binds `draw(executor, streams, draws, parameters...)`.
template <class T, class... Parameters>
auto bulk(
    std::type_identity_t<Array<T, 2> (*)(const Executor&, random::Streams&, Index, Parameters...)>
        draw) {
  return [draw](random::Streams& self, const Executor& exec, Index draws, Parameters... values) {
    return result_of(run_released(exec, [&] { return draw(exec, self, draws, values...); }));
  };
}

Array<Index, 2> spin_roulette(const Executor& exec, random::Streams& streams, Index draws,
                              const Input& weights) {
  const View<const double, 1> view = view_of<double, 1>(weights);
  require(view.is_packed() && !view.device().is_cuda(), "the weights must be packed, on the host");
  return random::roulette(exec, streams, draws, {view.data(), weights.size()});
}

}  // namespace

void bind_random(nb::module_& module) {
  using random::Streams;
  // The counts are freed on the executor's stream, so they keep the executor alive.
  nb::class_<Streams>(module, "Streams")
      .def(
          "__init__",
          [](Streams* self, const Executor& exec, Index items, std::uint64_t seed, Index phase) {
            new (self) Streams(
                run_released(exec, [&] { return random::make_streams(exec, items, seed, phase); }));
          },
          nb::keep_alive<1, 2>())
      .def(
          "counts",
          [](const Streams& self, const Executor& exec) {
            return result_of(run_released(exec, [&] { return to_host(exec, self.counts.view()); }));
          })
      .def("restore",
           [](Streams& self, const Executor& exec, const Input& counts) {
             const auto given = view_of<std::uint64_t, 1>(counts);
             self.counts = run_released(exec, [&] { return to_device(exec, given); });
           })
      .def("bits", bulk<std::uint64_t>(random::bits))
      .def("uniform", bulk<double>(random::uniform))
      .def("normal", bulk<double>(random::normal))
      .def("integers", bulk<Index, Index>(random::integers))
      .def("binomial", bulk<Index, Index, double>(random::binomial))
      .def("roulette", bulk<Index, const Input&>(spin_roulette));
}

}  // namespace amorpha::python
