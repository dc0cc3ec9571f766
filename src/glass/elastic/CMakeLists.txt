amorpha_sources(potential.cpp)
