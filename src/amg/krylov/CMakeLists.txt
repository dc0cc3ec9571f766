amorpha_sources(
  conjugate_gradients.cpp
  error_estimate.cpp
  gmres.cpp
  gram_schmidt.cpp gram_schmidt.cu
  iterate.cpp
  operators.cpp
  panels.cpp panels.cu
  preconditioner.cpp
  solve.cpp)
