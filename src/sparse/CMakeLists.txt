amorpha_sources(
  apply.cpp apply.cu
  assembly.cpp assembly.cu assembly_buckets.cpp assembly_direct.cpp assembly_runs.cpp
  assembly_sorted.cpp assembly_sums.cpp
  boundary.cpp
  complex.cpp
  csr.cpp
  elementwise.cpp elementwise.cu
  given_csr.cpp
  matrix.cpp
  product.cpp product.cu
  selection.cpp selection.cu
  structure.cpp structure.cu
  transpose.cpp
  triplets.cpp)
