#pragma once

// All kernels, as kernels.cpp and kernels.cu compile them.

#include "amg/aggregation_impl.hpp"
#include "amg/candidates_impl.hpp"
#include "amg/character_impl.hpp"
#include "amg/combine.hpp"
#include "amg/profile_impl.hpp"
#include "amg/prolongation_impl.hpp"
#include "amg/strength_impl.hpp"
#include "amg/vectors_impl.hpp"

// `linkage` is `extern` or nothing.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define AMORPHA_AMG_KERNELS(linkage, Backend)           \
  linkage template struct AggregationKernels<Backend>;  \
  linkage template struct CandidateKernels<Backend>;    \
  linkage template struct CharacterKernels<Backend>;    \
  linkage template struct DiagonalKernels<Backend>;     \
  linkage template struct FitKernels<Backend>;          \
  linkage template struct ProfileKernels<Backend>;      \
  linkage template struct ProlongationKernels<Backend>; \
  linkage template struct StrengthKernels<Backend>;     \
  linkage template struct SurveyKernels<Backend>;       \
  linkage template struct VectorKernels<Backend>
// NOLINTEND(bugprone-macro-parentheses)

namespace amorpha::amg {

AMORPHA_AMG_KERNELS(extern, Cpu);
AMORPHA_AMG_KERNELS(extern, Cuda);

}  // namespace amorpha::amg
