amorpha_sources(
  columns.cpp columns.cu
  combine.cpp combine.cu
  guess.cpp
  hierarchy.cpp
  input.cpp
  kernels.cpp kernels.cu
  multigrid.cpp
  preconditioned.cpp
  setup.cpp
  solve.cpp
  spectrum.cpp
  stages.cpp
  stencil.cpp)
add_subdirectory(krylov)
add_subdirectory(systems)
