#pragma once

// The CUDA runtime calls behind Executor and Buffer, declared in plain C++. A build without
// CUDA links cuda_absent.cpp in their place.

#include <amorpha/core/executor.hpp>
#include <cstddef>

#include "core/transfer.hpp"

namespace amorpha::cuda {

GpuSurvey survey();
/// Starts a GPU of the survey, and throws unless it has code and memory pools for us.
void require_usable(Device device);
void synchronize(const Executor& exec);
void* allocate(const Executor& exec, std::size_t bytes);
/// Frees in the order of `stream`, or once the whole GPU is idle if `detached`.
void release(void* data, std::size_t bytes, Device device, void* stream, bool detached) noexcept;
/// The same, past any batch that would keep the memory.
void return_to_pool(void* data, Device device, void* stream, bool detached = false) noexcept;
/// See worker_executor.
void* worker_stream(Device device, int worker);
void copy(const Executor& exec, const void* from, Device from_device, void* to, Device to_device,
          std::size_t bytes);
/// See transfer.hpp.
void upload(const Executor& exec, void* to, std::size_t bytes, const UseBlock& write);
void download(const Executor& exec, const void* from, std::size_t bytes, const UseBlock& read);

}  // namespace amorpha::cuda
