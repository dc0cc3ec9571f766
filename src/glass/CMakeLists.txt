amorpha_sources(
  correlation.cpp correlation.cu
  density_modes.cpp
  mesh.cpp
  sample.cpp sample.cu
  spectrum.cpp spectrum.cu
  structure_factor.cpp structure_factor.cu)
add_subdirectory(elastic)
