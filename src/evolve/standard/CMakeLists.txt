amorpha_sources(
  annotation.cpp breeder.cpp census.cpp colony.cpp descent.cpp drift.cpp engine.cpp lineage.cpp
  mutator.cpp polyline.cpp robustness.cpp scoring.cpp splice.cpp target.cpp)
