amorpha_sources(
  aggregator.cpp
  choice.cpp
  columns.cpp columns.cu
  combine.cpp combine.cu
  galerkin.cpp galerkin.cu
  guess.cpp
  hierarchy.cpp
  input.cpp
  kernels.cpp kernels.cu
  multigrid.cpp
  preconditioned.cpp
  prolongation.cu
  setup.cpp
  solve.cpp
  spectrum.cpp
  stages.cpp
  stencil.cpp
  transposed.cpp)
add_subdirectory(classical)
add_subdirectory(krylov)
add_subdirectory(systems)
