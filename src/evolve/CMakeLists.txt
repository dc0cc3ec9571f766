amorpha_sources(
  evaluate.cpp founders.cpp genome.cpp kernels.cpp kernels.cu model.cpp pace.cpp parameters.cpp
  population.cpp reduced_engine.cpp select_rows.cpp slot_store.cpp state.cpp)
add_subdirectory(standard)
