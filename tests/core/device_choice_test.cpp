// On the machine of simulated_gpus.hpp, so no GPU is needed.

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <thread>

#include "core/simulated_gpus.hpp"
#include "support.hpp"

namespace amorpha {
namespace {

using ::testing::HasSubstr;

TEST(DeviceChoice, RanksTakeGpusInTurnAndMakeNoContextOnOthers) {
  simulated::gpus = {};
  std::jthread([] {
    for (const char* name : {"auto", "cuda"}) {
      const Executor exec = Executor::from_name(name, 0, simulated::count + simulated::second);
      exec.synchronize();
      EXPECT_EQ(exec.describe(), "cuda:1 (Simulated)");
      EXPECT_EQ(simulated::bound_gpu(), -1);
    }
  }).join();
  for (int gpu = 0; gpu < simulated::count; ++gpu) {
    EXPECT_EQ(simulated::gpus.at(gpu).has_context, gpu == simulated::second) << gpu;
  }
}

TEST(DeviceChoice, TheCallersGpuIsRestored) {
  for (const int callers : {simulated::first, simulated::second, simulated::third}) {
    for (const int ours : {simulated::first, simulated::second}) {
      cudaSetDevice(callers);
      Executor::cuda(ours).synchronize();
      EXPECT_EQ(simulated::bound_gpu(), callers);
    }
  }
}

template <class Refusal>
void expect_unusable(int gpu, const char* cause) {
  const Executor exec = Executor::from_name("auto", 1, gpu);
  EXPECT_FALSE(exec.is_cuda());
  EXPECT_THAT(exec.why_not_gpu(), HasSubstr(cause));
  EXPECT_THAT(exec.with_threads(2).describe(),
              HasSubstr(concat("as cuda:", gpu, " (Simulated) cannot be used")));
  EXPECT_REFUSED(Executor::from_name("cuda", 1, gpu), Refusal, cause);
  EXPECT_REFUSED(Executor::cuda(gpu), Refusal, cause);
}

TEST(DeviceChoice, AutoPassesOverAnUnusableGpuAndCudaRefusesIt) {
  expect_unusable<DeviceError>(simulated::without_code, "image); rebuild with CUDAARCHS=86");
  expect_unusable<DeviceError>(simulated::without_pools, "no stream-ordered memory pools");
  expect_unusable<OutOfMemory>(simulated::full, "out of memory");
  expect_unusable<DeviceError>(simulated::busy, "busy or unavailable");
  EXPECT_EQ(Executor::from_name("cpu").why_not_gpu(), "");
}

[[noreturn]] void exit_with_autos_choice() {
  std::cerr << Executor::from_name("auto").describe();
  std::_Exit(0);
}

TEST(DeviceChoiceDeathTest, AForkedChildTakesTheCpu) {
  ASSERT_TRUE(Executor::from_name("auto").is_cuda());
  EXPECT_EXIT(exit_with_autos_choice(), ::testing::ExitedWithCode(0), "cpu .* was forked");
}

TEST(DeviceChoiceDeathTest, AutoSaysThatTheDriverIsTooOld) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, and so a new survey.
  EXPECT_EXIT((simulated::has_old_driver = true, exit_with_autos_choice()),
              ::testing::ExitedWithCode(0), "cpu .* driver supports CUDA 11");
}

}  // namespace
}  // namespace amorpha
