amorpha_sources(
  evaluate.cpp founders.cpp genome.cpp kernels.cpp kernels.cu model.cpp pace.cpp population.cpp
  select_rows.cpp slot_store.cpp)
