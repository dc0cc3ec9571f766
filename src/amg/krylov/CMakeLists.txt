amorpha_sources(iterate.cpp preconditioner.cpp)
