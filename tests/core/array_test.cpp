#include <numeric>

#include "support.hpp"

namespace amorpha::testing {
namespace {

TEST(View, WalksAFieldOfRecordsBackwards) {
  struct Record {
    std::int32_t id;
    double value;
  };
  const std::array<Record, 3> records{{{1, 0.5}, {2, 1.5}, {3, 2.5}}};
  const View<const double, 1> values(&records[2].value, {3}, {-Index{sizeof(Record)}});
  EXPECT_EQ(values(0), 2.5);
  EXPECT_EQ(values(2), 0.5);
  EXPECT_FALSE(values.is_packed());
  EXPECT_REFUSED(to_device(Executor::cpu(), values), InvalidArgument, "gaps");
}

TEST(Executor, RefusesBadNames) {
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x"}) {
    EXPECT_REFUSED(Executor::from_name(name), InvalidArgument, "must be auto, cpu, cuda or cuda:N");
  }
  EXPECT_REFUSED(Executor::cpu(-1), InvalidArgument, "threads is -1");
  EXPECT_REFUSED(Executor::from_name("cuda:99"), DeviceError, "no GPU");
  EXPECT_EQ(Executor::from_name("auto").is_cuda(), !survey_gpus().gpus.empty());
  EXPECT_THAT(survey_gpus().why_none, ::testing::Not(::testing::HasSubstr("insufficient")));
}

class Arrays : public OnEachDevice {};
AMORPHA_ON_EACH_DEVICE(Arrays);

TEST_P(Arrays, SurviveARoundTrip) {
  // The larger sizes go through the GPU's staging blocks: one, two, and both reused.
  for (const std::size_t n : {0, 5, 1'100'003, 4'194'304, 13'000'001}) {
    std::vector<std::int32_t> values(n);
    std::iota(values.begin(), values.end(), 7);
    const Array<std::int32_t, 1> array = upload(exec, values);
    EXPECT_EQ(array.device(), exec.device());
    EXPECT_TRUE(download(exec, array) == values) << n;
  }
}

TEST_P(Arrays, MovingPassesOwnershipOn) {
  const std::size_t before = take_memory_use().current;
  {
    Array<double, 2> first(exec, {10, 3});
    const double* data = first.data();
    Array<double, 2> second(exec, {5, 1});
    second = std::move(first);
    EXPECT_EQ(second.data(), data);
    EXPECT_EQ(take_memory_use().current, before + 240);
  }
  EXPECT_EQ(take_memory_use().current, before);
}

TEST_P(Arrays, ImpossibleSizesAreRefused) {
  using Matrix = Array<double, 2>;
  EXPECT_REFUSED(Matrix(exec, {-1, 3}), InvalidArgument, "must not be negative");
  EXPECT_REFUSED(Matrix(exec, {Index{1} << 40, Index{1} << 40}), OutOfMemory, "63 bits");
}

}  // namespace
}  // namespace amorpha::testing
