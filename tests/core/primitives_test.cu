#include "core/cuda_bin_counts.cuh"
#include "core/primitives_probe.hpp"

template struct amorpha::testing::Probe<amorpha::Cuda>;
