amorpha_sources(
  apply.cpp apply.cu
  assembly.cpp assembly.cu assembly_buckets.cpp assembly_direct.cpp assembly_runs.cpp
  assembly_sorted.cpp assembly_sums.cpp
  csr.cpp
  elementwise.cpp elementwise.cu
  matrix.cpp
  product.cpp product.cu
  structure.cpp structure.cu
  transpose.cpp
  triplets.cpp)
