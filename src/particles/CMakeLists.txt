amorpha_sources(
  cell_list.cpp cell_list.cu
  clusters.cpp clusters.cu
  flips.cpp flip_evidence.cpp
  grid.cpp
  identity.cpp identity.cu
  kept_bonds.cpp kept_bonds.cu
  lattice.cpp
  measures.cpp measures.cu
  neighbors.cpp neighbors.cu
  pair_sample.cpp
  rdf.cpp rdf.cu rdf_simd.cpp
  reach.cpp
  shells.cpp
  statistics.cpp statistics.cu
  strain.cpp strain.cu strain_doubts.cpp strain_stack.cpp strain_warps.cu
  suggest_cutoff.cpp)
amorpha_sources(strain_simd.cpp)
set_property(SOURCE strain_simd.cpp TARGET_DIRECTORY amorpha PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
