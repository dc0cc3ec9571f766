amorpha_sources(
  cell_list.cpp cell_list.cu
  clusters.cpp clusters.cu
  flips.cpp
  grid.cpp
  identity.cpp identity.cu
  lattice.cpp
  measures.cpp measures.cu
  neighbors.cpp neighbors.cu
  reach.cpp
  statistics.cpp statistics.cu
  strain.cpp strain.cu strain_simd.cpp strain_warps.cu
  suggest_cutoff.cpp)
