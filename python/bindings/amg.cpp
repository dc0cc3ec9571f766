#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <amorpha/amg/solve.hpp>
#include <amorpha/sparse/algebra.hpp>

#include "arrays.hpp"
#include "sparse.hpp"

namespace amorpha::python {
namespace {

using amg::Hierarchy;
using amg::HierarchyOptions;
using amg::SolveOptions;
using OptionalInput = std::optional<Input>;
using Complex128 = std::complex<double>;

/// An argument that is an array, which nanobind must not copy.
auto uncopied() { return nb::arg().noconvert(); }
auto uncopied_or_none() { return nb::arg().noconvert().none(); }

/// Python may change its matrix later.
sparse::Matrix own_copy(const Executor& exec, const sparse::Matrix& a) {
  return sparse::with_precision(exec, a, sparse::Precision::float64);
}

/// Calls `run` with the columns of an array of float64 or complex128.
template <class Run>
auto with_columns(const Input& array, const Run& run) {
  return array.dtype() == nb::dtype<double>() ? run(view_of<double, 2>(array))
                                              : run(view_of<Complex128, 2>(array));
}

/// Sets the one of two options that has the array's type.
void set_columns(const OptionalInput& array, View<const double, 2>& real,
                 View<const Complex128, 2>& complex) {
  if (array && array->dtype() != nb::dtype<double>()) {
    complex = view_of<Complex128, 2>(array);
  } else {
    real = view_of<double, 2>(array);
  }
}

HierarchyOptions with_arrays(HierarchyOptions options, const OptionalInput& near_null,
                             const OptionalInput& nodes) {
  set_columns(near_null, options.near_null, options.complex_near_null);
  options.nodes = view_of<std::int32_t, 2>(nodes);
  return options;
}

SolveOptions with_guess_and_callback(SolveOptions options, const OptionalInput& guess,
                                     nb::handle callback) {
  set_columns(guess, options.guess, options.complex_guess);
  if (callback.is_none()) return options;
  options.callback = [callback](const amg::Iteration& step) {
    if (Py_IsInitialized() == 0) throw Interrupted();
    const Locked locked;
    try {
      return call_or_await_exit(
          [&] { return nb::cast<bool>(callback(step.column, step.number, step.residual)); });
    } catch (nb::python_error& error) {
      error.restore();  // It leaves as Ctrl-C does, which waits for the GPU and keeps the error.
      throw Interrupted();
    }
  };
  return options;
}

/// x, the columns, and over all of them: converged, iterations and residual.
using Solved = std::tuple<Result, std::vector<amg::Convergence>, bool, Index, double>;

template <class Solve>
Solved solved(const Executor& exec, const Input& array, const Solve& solve) {
  return with_columns(array, [&](auto b) -> Solved {
    auto solution = run_released(exec, [&] { return solve(b); });
    return {result_of(std::move(solution.x)), solution.columns, solution.converged(),
            solution.iterations(), solution.residual()};
  });
}

template <class T>
std::pair<SharedMatrix, Result> fitted(const Executor& exec, const Input& aggregates,
                                       const Input& candidates, Index block_size) {
  const auto numbers = view_of<std::int32_t, 1>(aggregates);
  const auto vectors = view_of<T, 2>(candidates);
  amg::Fit<T> fit =
      run_released(exec, [&] { return amg::fit_candidates(exec, numbers, vectors, block_size); });
  return {shared(std::move(fit.q)), result_of(std::move(fit.r))};
}

void bind_multigrid_options(nb::module_& module) {
  nb::enum_<amg::Coarsening>(module, "Coarsening")
      .value("aggregation", amg::Coarsening::aggregation)
      .value("classical", amg::Coarsening::classical)
      .value("ideal", amg::Coarsening::ideal);
  nb::enum_<amg::Smoother>(module, "Smoother")
      .value("chebyshev", amg::Smoother::chebyshev)
      .value("l1_jacobi", amg::Smoother::l1_jacobi)
      .value("block_jacobi", amg::Smoother::block_jacobi);
  nb::enum_<amg::Cycle>(module, "Cycle").value("v", amg::Cycle::v).value("w", amg::Cycle::w);
  nb::enum_<amg::Method>(module, "Method")
      .value("cg", amg::Method::cg)
      .value("gmres", amg::Method::gmres)
      .value("direct", amg::Method::direct);

  nb::class_<HierarchyOptions>(module, "HierarchyOptions")
      .def(nb::init<>())
      .def_rw("block_size", &HierarchyOptions::block_size)
      .def_rw("threshold", &HierarchyOptions::threshold)
      .def_rw("coarsening", &HierarchyOptions::coarsening)
      .def_rw("smoother", &HierarchyOptions::smoother)
      .def_rw("sweeps", &HierarchyOptions::sweeps)
      .def_rw("cycle", &HierarchyOptions::cycle)
      .def_rw("precision", &HierarchyOptions::precision)
      .def_rw("coarsest_rows", &HierarchyOptions::coarsest_rows);
  nb::class_<SolveOptions>(module, "SolveOptions")
      .def(nb::init<>())
      .def_rw("rtol", &SolveOptions::rtol)
      .def_rw("atol", &SolveOptions::atol)
      .def_rw("max_iterations", &SolveOptions::max_iterations)
      .def_rw("method", &SolveOptions::method)
      .def_rw("restart", &SolveOptions::restart);
  nb::class_<amg::SmoothingOptions>(module, "SmoothingOptions")
      .def(nb::init<>())
      .def_rw("weight", &amg::SmoothingOptions::weight)
      .def_rw("drop", &amg::SmoothingOptions::drop);
}

void bind_hierarchy(nb::module_& module) {
  nb::class_<amg::Level>(module, "Level")
      .def_ro("rows", &amg::Level::rows)
      .def_ro("stored", &amg::Level::stored)
      .def_ro("block_size", &amg::Level::block_size);
  nb::class_<Hierarchy>(module, "Hierarchy")
      .def(
          nb::new_([](const Executor& exec, const sparse::Matrix& a, const OptionalInput& near_null,
                      const OptionalInput& nodes, const HierarchyOptions& given) {
            const HierarchyOptions options = with_arrays(given, near_null, nodes);
            Hierarchy built =
                run_released(exec, [&] { return Hierarchy(exec, own_copy(exec, a), options); });
            return owned_by_python(std::move(built), exec.device());
          }),
          nb::arg(), nb::arg(), uncopied_or_none(), uncopied_or_none(), nb::arg())
      // Other threads may be solving with this one, so it never changes.
      .def("refreshed",
           [](const Hierarchy& self, const Executor& exec, const sparse::Matrix& a) {
             Hierarchy refreshed = run_released(exec, [&] {
               Hierarchy copy = self;
               copy.refresh(exec, own_copy(exec, a));
               return copy;
             });
             return owned_by_python(std::move(refreshed), exec.device());
           })
      .def("adjoint",
           [](const Hierarchy& self, const Executor& exec) {
             return owned_by_python(run_released(exec, [&] { return self.adjoint(exec); }),
                                    exec.device());
           })
      .def("shares_data", [](const Hierarchy& self,
                             const Hierarchy& other) { return &self.data() == &other.data(); })
      .def(
          "precondition",
          [](const Hierarchy& self, const Executor& exec, const Input& array) {
            return with_columns(array, [&]<class T>(View<const T, 2> r) {
              return result_of(run_released(exec, [&] {
                Array<T, 2> z(exec, r.shape());
                self.precondition(exec, r, z.view());
                return z;
              }));
            });
          },
          nb::arg(), uncopied())
      .def_prop_ro("approach", [](const Hierarchy& self) { return name_of(self.approach()); })
      .def_prop_ro("is_complex", [](const Hierarchy& self) { return self.matrix().is_complex(); })
      .def_prop_ro("levels", &Hierarchy::levels, nb::rv_policy::copy)
      .def_prop_ro("operator_complexity", &Hierarchy::operator_complexity)
      .def_prop_ro("grid_complexity", &Hierarchy::grid_complexity)
      .def_prop_ro("is_symmetric", &Hierarchy::is_symmetric)
      .def_prop_ro("coarsening", &Hierarchy::coarsening)
      .def_prop_ro("smoother", [](const Hierarchy& self) { return name_of(self.smoother()); })
      .def_prop_ro("precision", &Hierarchy::precision)
      .def("to_string", amg::to_string);
}

void bind_solvers(nb::module_& module) {
  using amg::Convergence;
  nb::class_<Convergence>(module, "Convergence")
      .def_prop_ro("status", [](const Convergence& self) { return name_of(self.status); })
      .def_prop_ro("method", [](const Convergence& self) { return name_of(self.method); })
      .def_ro("iterations", &Convergence::iterations)
      .def_ro("residual", &Convergence::residual)
      .def_ro("balanced_residual", &Convergence::balanced_residual)
      .def_ro("estimated_error", &Convergence::estimated_error)
      .def_ro("history", &Convergence::history);
  module.def(
      "solve_with",
      [](const Executor& exec, const Hierarchy& hierarchy, const Input& array,
         const OptionalInput& guess, nb::handle callback, const SolveOptions& given) {
        const SolveOptions options = with_guess_and_callback(given, guess, callback);
        return solved(exec, array, [&](auto b) { return amg::solve(exec, hierarchy, b, options); });
      },
      nb::arg(), nb::arg(), uncopied(), uncopied_or_none(), nb::arg().none(), nb::arg());
  module.def(
      "solve",
      [](const Executor& exec, const sparse::Matrix& a, const OptionalInput& near_null,
         const OptionalInput& nodes, const HierarchyOptions& given_setup, const Input& array,
         const OptionalInput& guess, nb::handle callback, const SolveOptions& given) {
        const HierarchyOptions setup = with_arrays(given_setup, near_null, nodes);
        const SolveOptions options = with_guess_and_callback(given, guess, callback);
        return solved(exec, array, [&](auto b) { return amg::solve(exec, a, b, setup, options); });
      },
      nb::arg(), nb::arg(), uncopied_or_none(), uncopied_or_none(), nb::arg(), uncopied(),
      uncopied_or_none(), nb::arg().none(), nb::arg());
}

void bind_stages(nb::module_& module) {
  using sparse::Matrix;
  module.def("strength", [](const Executor& exec, const Matrix& a, Index block_size, double theta) {
    return shared(run_released(exec, [&] { return amg::strength(exec, a, {block_size, theta}); }));
  });
  module.def("aggregate", [](const Executor& exec, const Matrix& strength) {
    return result_of(run_released(exec, [&] { return amg::aggregate(exec, strength); }).of_node);
  });
  module.def(
      "fit_candidates",
      [](const Executor& exec, const Input& aggregates, const Input& candidates, Index block_size) {
        if (candidates.dtype() == nb::dtype<Complex128>()) {
          return fitted<Complex128>(exec, aggregates, candidates, block_size);
        }
        if (candidates.dtype() == nb::dtype<std::complex<float>>()) {
          return fitted<std::complex<float>>(exec, aggregates, candidates, block_size);
        }
        return candidates.dtype() == nb::dtype<float>()
                   ? fitted<float>(exec, aggregates, candidates, block_size)
                   : fitted<double>(exec, aggregates, candidates, block_size);
      },
      nb::arg(), uncopied(), uncopied(), nb::arg());
  module.def("spectral_radius", [](const Executor& exec, const Matrix& a, Index block_size) {
    return run_released(exec, [&] { return amg::spectral_radius(exec, a, block_size); });
  });
  module.def(
      "smooth_prolongator",
      [](const Executor& exec, const Matrix& a, const Matrix& q, const Input& array,
         const amg::SmoothingOptions& options) {
        return with_columns(array, [&](auto r) {
          return shared(
              run_released(exec, [&] { return amg::smooth_prolongator(exec, a, q, r, options); }));
        });
      },
      nb::arg(), nb::arg(), nb::arg(), uncopied(), nb::arg());
  module.def("galerkin_product", [](const Executor& exec, const Matrix& a, const Matrix& p) {
    return shared(run_released(exec, [&] { return amg::galerkin_product(exec, a, p); }));
  });
  module.def("coarsest_inverse", [](const Executor& exec, const Matrix& a) {
    if (a.is_complex()) {
      return result_of(run_released(exec, [&] { return amg::complex_coarsest_inverse(exec, a); }));
    }
    return result_of(run_released(exec, [&] { return amg::coarsest_inverse(exec, a); }));
  });
  module.def(
      "rigid_body_modes",
      [](const Executor& exec, const Input& array, const OptionalInput& given_nodes) {
        const auto points = view_of<double, 2>(array);
        const auto nodes = view_of<std::int32_t, 2>(given_nodes);
        return result_of(run_released(exec, [&] {
          return given_nodes ? amg::rigid_body_modes(exec, points, nodes)
                             : amg::rigid_body_modes(exec, points);
        }));
      },
      nb::arg(), uncopied(), uncopied_or_none());
}

}  // namespace

void bind_amg(nb::module_& module) {
  bind_multigrid_options(module);
  bind_hierarchy(module);
  bind_solvers(module);
  bind_stages(module);
}

}  // namespace amorpha::python
