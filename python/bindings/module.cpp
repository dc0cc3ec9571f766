#include "module.hpp"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  amorpha::python::bind_core(module);
  amorpha::python::bind_arrays(module);
  amorpha::python::bind_particles(module);
  amorpha::python::bind_io(module);
}
