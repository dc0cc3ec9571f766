#include "core/transfer.hpp"

#include "core/cpu_backend.hpp"
#include "core/cuda_runtime.hpp"

namespace amorpha {
namespace {

void use_in_place(const Executor& exec, View<char, 1> bytes, const UseBlock& use) {
  for_each_chunk(Cpu{exec}, bytes.size(), transfer_block, [&](Index begin, Index end) {
    use(begin, {bytes.data() + begin, bytes.data() + end});
  });
}

}  // namespace

void write_to_device(const Executor& exec, View<char, 1> to, const UseBlock& write) {
  if (!to.device().is_cuda()) return use_in_place(exec, to, write);
  cuda::upload(exec, to.data(), to.size(), write);
}

void read_from_device(const Executor& exec, View<char, 1> from, const UseBlock& read) {
  if (!from.device().is_cuda()) return use_in_place(exec, from, read);
  cuda::download(exec, from.data(), from.size(), read);
}

}  // namespace amorpha
