#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <amorpha/evolve/evaluate.hpp>
#include <amorpha/io/evolution_checkpoint.hpp>

#include "arrays.hpp"

namespace amorpha::python {
namespace {

using evolve::Population;

template <class T>
Result copied(const T* values, Index count) {
  return result_of(to_host(Executor::cpu(1), View<const T, 1>(values, {count})));
}

template <class T>
Result copied(const std::vector<T>& values) {
  return copied(values.data(), std::ssize(values));
}

nb::tuple evaluation_fields(const Executor& exec, std::string_view genome,
                            const evolve::Model& model) {
  const evolve::Evaluation found =
      run_released(exec, [&] { return evolve::evaluate(exec, evolve::Genome(genome), model); });
  nb::list rnas;
  for (const evolve::Rna& r : found.rnas) {
    rnas.append(nb::make_tuple(r.strand, r.promoter, r.length, r.expression, r.coding));
  }
  nb::list proteins;
  for (const evolve::Protein& p : found.proteins) {
    proteins.append(nb::make_tuple(p.strand, p.position, p.codons, p.m, p.w, p.h, p.concentration,
                                   p.functional));
  }
  return nb::make_tuple(found.metabolic_error, found.fitness, rnas, proteins, copied(found.x),
                        copied(found.phenotype), copied(found.target));
}

/// (generations, replicates, best and mean, traits).
Result stepped(Population& population, Index generations) {
  const nb::gil_scoped_release released;
  auto owner = std::make_shared<Array<evolve::Statistics, 2>>(population.step(generations));
  return {owner,
          owner->data(),
          {static_cast<std::size_t>(generations), static_cast<std::size_t>(population.replicates()),
           2, sizeof(evolve::Traits) / sizeof(double)},
          nb::dtype<double>(),
          Device{}};
}

void bind_parameters(nb::module_& module) {
  using Gaussians = std::optional<std::vector<std::array<double, 3>>>;
  nb::class_<evolve::Model>(module, "Model")
      .def(
          "__init__",
          [](evolve::Model* self, std::string_view rules, std::optional<double> w_max,
             std::optional<double> k, const Gaussians& gaussians) {
            evolve::Model model{evolve::rules_named(rules), w_max, k};
            if (gaussians) {
              model.gaussians.clear();
              for (const auto& g : *gaussians) model.gaussians.push_back({g[0], g[1], g[2]});
            }
            new (self) evolve::Model(evolve::completed(std::move(model)));
          },
          nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def_prop_ro("rules", [](const evolve::Model& self) { return evolve::name_of(self.rules); });
  nb::class_<evolve::Parameters>(module, "Parameters")
      .def(nb::init<evolve::Model, Index, Index, Index, double>())
      .def_ro("model", &evolve::Parameters::model);
  module.attr("default_seed") = evolve::default_seed;
  module.def("gpu_is_faster", [](const evolve::Parameters& parameters, Index replicates,
                                 Index generations, int threads) {
    return evolve::gpu_is_faster(parameters, replicates, generations,
                                 Executor::cpu(threads).threads());
  });
}

void bind_state(nb::module_& module) {
  using evolve::State;
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<State>(module, "State")
      .def_ro("parameters", &State::parameters)
      .def("cells", [](const State& self) { return copied(self.cells); })
      .def("draw_counts", [](const State& self) { return copied(self.draw_counts); })
      .def("genome",
           [](const State& self, std::size_t clone) {
             return nb::str(self.genomes.at(clone).digits().c_str());
           })
      .def(
          "save",
          [](const State& self, const Executor& exec, const std::filesystem::path& path) {
            io::write_checkpoint(exec, path, {self});
          },
          released);
  module.def(
      "read_state",
      [](const std::filesystem::path& path) { return io::read_checkpoint(path).state; }, released);
}

}  // namespace

void bind_evolve(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  bind_parameters(module);
  bind_state(module);
  module.def("evaluate", evaluation_fields);
  nb::class_<Population>(module, "Population")
      .def(nb::init<const Executor&, const evolve::Parameters&, std::uint32_t, Index>(), released)
      .def(nb::init<const Executor&, const std::vector<evolve::State>&>(), released)
      .def_prop_ro("parameters", &Population::parameters)
      .def_prop_ro("replicates", &Population::replicates)
      .def_prop_ro("generation", &Population::generation)
      .def("step", stepped)
      .def("state", &Population::state, released)
      .def("metabolic_errors",
           [](const Population& self) { return result_of(self.metabolic_errors()); });
}

}  // namespace amorpha::python
