#pragma once

/// Unrolls a short loop early, which keeps its arrays in registers and lets the loop around it be
/// vectorised. nvcc unrolls such loops unasked.
#ifdef __CUDACC__
#define AMORPHA_UNROLL
#else
#define AMORPHA_UNROLL _Pragma("GCC unroll 8")
#endif
