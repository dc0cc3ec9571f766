#include "core/cuda_backend.cuh"
#include "core/primitives_probe.hpp"

template struct amorpha::testing::Probe<amorpha::Cuda>;
