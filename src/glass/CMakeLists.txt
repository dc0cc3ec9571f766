amorpha_sources(
  correlation.cpp correlation.cu
  density_modes.cpp
  gaps.cpp gaps.cu
  memory_claim.cpp
  mesh.cpp
  sample.cpp sample.cu
  spectrum.cpp spectrum.cu
  structure_factor.cpp structure_factor.cu
  workload.cpp)
add_subdirectory(elastic)
