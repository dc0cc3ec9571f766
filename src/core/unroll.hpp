#pragma once

/// Unrolls a short loop early, which keeps its arrays in registers and lets the loop around it be
/// vectorised. nvcc unrolls such loops unasked.
#ifdef __CUDACC__
#define AMORPHA_UNROLL
#else
#define AMORPHA_UNROLL _Pragma("GCC unroll 8")
#endif

/// Has the CPU take the next loop's steps in the lanes of one register.
#ifdef __CUDACC__
#define AMORPHA_VECTORIZE
#else
#define AMORPHA_VECTORIZE _Pragma("omp simd")
#endif
