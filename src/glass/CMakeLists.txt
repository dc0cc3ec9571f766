amorpha_sources(
  correlation.cpp correlation.cu
  density_modes.cpp
  gaps.cpp gaps.cu
  memory_claim.cpp
  mesh.cpp
  pair_sums.cpp
  sample.cpp sample.cu
  spectrum.cpp spectrum.cu
  structure_factor.cpp structure_factor.cu
  vapour.cpp vapour.cu
  workload.cpp)
add_subdirectory(elastic)
