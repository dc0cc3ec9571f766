#include "fft/cufft_plan.hpp"

#include <cufftXt.h>
#include <dlfcn.h>

#include <amorpha/core/array.hpp>

#include "core/cuda_check.hpp"
#include "fft/plan_cache.hpp"

// The folder of the toolkit's libraries, where the build knows it.
#ifndef AMORPHA_CUDA_LIBRARY_DIR
#define AMORPHA_CUDA_LIBRARY_DIR "/usr/local/cuda/lib64"
#endif

namespace amorpha::fft {
namespace {

/// The library is large, and most uses of a CUDA build never need it, so it is loaded on demand.
class Cufft {
  static void* open_library() {
    // By name, a copy that PyTorch or CuPy has loaded is found first.
    const std::string name = concat("libcufft.so.", CUFFT_VER_MAJOR);
    void* library = dlopen(name.c_str(), RTLD_NOW);
    if (library != nullptr) return library;
    const std::string cause = dlerror();
    library = dlopen((AMORPHA_CUDA_LIBRARY_DIR "/" + name).c_str(), RTLD_NOW);
    if (library != nullptr) return library;
    throw DeviceError(concat(
        "transforms on a GPU need cuFFT, which failed to load (", cause,
        "); run pip install 'amorpha[cufft]' for CUDA 13, or add its folder to LD_LIBRARY_PATH"));
  }

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(library_, name);
    if (address == nullptr) throw DeviceError(concat("this cuFFT lacks the function ", name));
    return reinterpret_cast<Function*>(address);
  }

  void* library_ = open_library();

 public:
#define AMORPHA_CUFFT(member, name) decltype(name)* const member = find<decltype(name)>(#name)
  AMORPHA_CUFFT(create, cufftCreate);
  AMORPHA_CUFFT(destroy, cufftDestroy);
  AMORPHA_CUFFT(set_auto_allocation, cufftSetAutoAllocation);
  AMORPHA_CUFFT(make_plan, cufftMakePlanMany64);
  AMORPHA_CUFFT(set_stream, cufftSetStream);
  AMORPHA_CUFFT(set_work_area, cufftSetWorkArea);
  AMORPHA_CUFFT(execute, cufftXtExec);
#undef AMORPHA_CUFFT
};

const Cufft& cufft() {
  static const Cufft library;
  return library;
}

void check_cufft(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  // cuFFT calls it an internal error if there is no room for its kernels or tables.
  if (status == CUFFT_ALLOC_FAILED || cuda::free_bytes() < std::size_t{256} << 20) {
    throw OutOfMemory(concat("cuFFT failed to ", action, ": the GPU is out of memory"));
  }
  throw DeviceError(concat("cuFFT failed to ", action, ", with status ", static_cast<int>(status)));
}

cufftType cufft_type_of(const CufftKey& key) {
  if (key.kernel == Kernel::r2c) return key.is_single ? CUFFT_R2C : CUFFT_D2Z;
  if (key.kernel == Kernel::c2r) return key.is_single ? CUFFT_C2R : CUFFT_Z2D;
  return key.is_single ? CUFFT_C2C : CUFFT_Z2Z;
}

/// A plan holds no work area. Each run takes its own from the stream-ordered pool, so runs on
/// different streams may overlap, and the cache pins little memory.
class CufftPlan {
 public:
  explicit CufftPlan(CufftKey key) {
    cuda::require_room_for_code(Device(key.gpu));
    check_cufft(cufft().create(&handle_), "create a plan");
    cufftResult status = cufft().set_auto_allocation(handle_, 0);
    if (status == CUFFT_SUCCESS) {
      status =
          cufft().make_plan(handle_, key.rank, key.lengths.data(), key.from.embed.data(),
                            key.from.stride, key.from.distance, key.to.embed.data(), key.to.stride,
                            key.to.distance, cufft_type_of(key), key.batch, &work_bytes_);
    }
    if (status != CUFFT_SUCCESS) cufft().destroy(handle_);
    check_cufft(status, "plan a transform");
  }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan() { cufft().destroy(handle_); }

  void run(const Executor& exec, int direction, const void* from, void* to) {
    const Buffer work(exec, work_bytes_);
    const std::scoped_lock lock(mutex_);
    check_cufft(cufft().set_stream(handle_, cuda::stream_of(exec)), "choose a stream");
    if (work_bytes_ > 0) check_cufft(cufft().set_work_area(handle_, work.data()), "take memory");
    check_cufft(cufft().execute(handle_, const_cast<void*>(from), to, direction),
                "start a transform");
  }

 private:
  std::mutex mutex_;  ///< Held while a run is queued, not while it lasts.
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace

void run_cufft(const Executor& exec, const CufftKey& key, Direction direction, const void* from,
               void* to) {
  if (exec.stop_requested()) throw Interrupted();
  const cuda::DeviceScope scope(exec.device());
  // cuFFT needs a current context, which a new thread, such as PyTorch's for gradients, lacks.
  cuda::check(cudaSetDevice(key.gpu), "select the GPU");
  const bool is_forward =
      key.kernel == Kernel::c2c ? direction == Direction::forward : key.kernel == Kernel::r2c;
  cached_plan<CufftPlan>(key)->run(exec, is_forward ? CUFFT_FORWARD : CUFFT_INVERSE, from, to);
}

}  // namespace amorpha::fft
