amorpha_sources(coarsener.cpp kernels.cpp kernels.cu)
