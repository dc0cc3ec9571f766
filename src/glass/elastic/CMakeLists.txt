amorpha_sources(
  approximate_inverse.cpp assembly.cpp block_cg.cpp bodies.cpp bonds.cpp dense.cpp
  density_of_states.cpp dipole.cpp embedded_law.cpp energy.cpp energy_model.cpp energy_model.cu
  fields.cpp free_motions.cpp jacobi_polynomial.cpp kernels.cu modes.cpp moduli.cpp pair_law.cpp
  panels.cpp panels.cu potential.cpp relax.cpp solid.cpp spline.cpp springs.cpp table.cpp)

# Keeps Eigen, and the macros that configure it, from the other files.
set_property(SOURCE dense.cpp TARGET_DIRECTORY amorpha PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
