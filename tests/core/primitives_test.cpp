#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>

#include "core/cpu_bin_counts.hpp"
#include "core/primitives_probe.hpp"
#include "support.hpp"

namespace amorpha::testing {

extern template struct Probe<Cuda>;

namespace {

constexpr std::array<Index, 7> sizes{0, 1, 127, 256, 4097, 65537, 300'001};

std::vector<double> random_reals(Index n) {
  std::mt19937_64 random(static_cast<std::uint64_t>(n));
  std::vector<double> values(static_cast<std::size_t>(n));
  std::ranges::generate(values, [&] { return std::lognormal_distribution<double>(0, 3)(random); });
  return values;
}

double sum_on(const Executor& exec, const std::vector<double>& values, bool ordered) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return Probe<Backend>::sum(backend, upload(exec, values).view(), ordered);
  });
}

class Primitives : public OnEachDevice {};
AMORPHA_ON_EACH_DEVICE(Primitives);

TEST_P(Primitives, ForEachVisitsEveryItemOnce) {
  for (const Index n : sizes) {
    std::vector<Index> expected(static_cast<std::size_t>(n));
    std::iota(expected.begin(), expected.end(), 1);
    dispatch(exec, [&]<class Backend>(Backend backend) {
      EXPECT_EQ(download(exec, Probe<Backend>::count_up(backend, n)), expected);
    });
  }
}

TEST_P(Primitives, SumsAreRightAndDoNotDependOnThreads) {
  for (const Index n : sizes) {
    const std::vector<double> values = random_reals(n);
    const auto expected = static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L));
    const double found = sum_on(exec.with_threads(1), values, false);
    EXPECT_NEAR(found, expected, 1e-13 * expected);
    EXPECT_EQ(sum_on(exec.with_threads(3), values, false), found);
    EXPECT_NEAR(sum_on(exec, values, true), expected, 1e-13 * expected);
    EXPECT_EQ(sum_on(exec, values, true), sum_on(Executor::cpu(1), values, true));
  }
}

TEST_P(Primitives, CountsByBinMatchALoop) {
  for (const Index n : sizes) {
    for (const int bins : {1, 200, 4096, 4097}) {
      std::vector<Index> expected(bins);
      for (Index i = 0; i < n; ++i) {
        ++expected[i % bins];
        ++expected[2 * i % bins];
      }
      dispatch(exec, [&]<class Backend>(Backend backend) {
        EXPECT_EQ(Probe<Backend>::count_twice(backend, n, bins), expected);
      });
    }
  }
}

TEST_P(Primitives, SumsByBinAreRightAndHaveTheBitsOfOneThread) {
  for (const Index n : sizes) {
    const std::vector<double> values = random_reals(n);
    const auto sums_on = [&](const Executor& where) {
      return dispatch(where, [&]<class Backend>(Backend backend) {
        return Probe<Backend>::sum_in_three_bins(backend, upload(where, values).view());
      });
    };
    std::array<long double, 4> expected{};
    for (Index i = 0; i < n; ++i) expected[i % 4] += values[i];
    const std::vector<double> found = sums_on(exec);
    ASSERT_EQ(found.size(), 3);
    for (int k = 0; k < 3; ++k) EXPECT_NEAR(found[k], double(expected[k]), 1e-13 * found[k]);
    EXPECT_EQ(found, sums_on(Executor::cpu(1)));
  }
}

TEST_P(Primitives, FindFirstGivesTheEarliestOrTheSize) {
  std::vector<double> values = random_reals(100'000);
  dispatch(exec, [&]<class Backend>(Backend backend) {
    EXPECT_EQ(Probe<Backend>::first_negative(backend, upload(exec, values).view()), 100'000);
    values[99'999] = values[70'001] = -1.0;
    EXPECT_EQ(Probe<Backend>::first_negative(backend, upload(exec, values).view()), 70'001);
  });
}

TEST_P(Primitives, ScanMatchesTheStandardLibrary) {
  for (const Index n : sizes) {
    std::vector<Index> values(static_cast<std::size_t>(n));
    std::ranges::generate(values, [random = std::mt19937(1)]() mutable { return random(); });
    Array<Index, 1> scanned = upload(exec, values);
    dispatch(exec, [&](auto backend) { exclusive_scan(backend, scanned.view()); });
    std::exclusive_scan(values.begin(), values.end(), values.begin(), Index{0});
    EXPECT_EQ(download(exec, scanned), values);
  }
}

TEST_P(Primitives, SortIsStable) {
  for (const int bits : {1, 11, 12, 33, 64}) {
    for (const Index n : {0, 1, 127, 50'001}) {
      std::vector<std::uint64_t> keys(static_cast<std::size_t>(n));
      std::ranges::generate(
          keys, [&, random = std::mt19937_64(2)]() mutable { return random() >> (64 - bits); });
      std::vector<std::int32_t> order(keys.size());
      std::iota(order.begin(), order.end(), 0);
      Array<std::uint64_t, 1> sorted_keys = upload(exec, keys);
      Array<std::int32_t, 1> sorted_order = upload(exec, order);
      dispatch(exec.with_threads(3),
               [&](auto backend) { sort_pairs(backend, sorted_keys, sorted_order, bits); });
      std::ranges::sort(order, {}, [&](std::int32_t k) { return std::pair(keys[k], k); });
      std::ranges::sort(keys);
      EXPECT_EQ(download(exec, sorted_keys), keys);
      EXPECT_EQ(download(exec, sorted_order), order);
    }
  }
}

TEST_P(Primitives, AStopCheckInterruptsTheWork) {
  EXPECT_THROW(sum_on(exec.with_stop_check([] { return true; }), random_reals(10), false),
               Interrupted);
}

TEST(Chunks, TheEarliestFailureIsTheOneReported) {
  const Executor exec = Executor::cpu(4);
  const auto fail_from_40 = [](Index begin, Index) { require(begin < 40, "chunk ", begin, "."); };
  for (int round = 0; round < 20; ++round) {
    EXPECT_REFUSED(for_each_chunk(Cpu{exec}, 1000, 1, fail_from_40), InvalidArgument, "chunk 40.");
  }
}

TEST(AtHome, EachItemIsTakenOnce) {
  for (const int threads : {1, 2, 5}) {
    for (const Index n : {0, 1, 3, 1000}) {
      std::vector<std::atomic<int>> visits(static_cast<std::size_t>(n));
      for_each_at_home(Cpu{Executor::cpu(threads)}, n, [&](Index i) { ++visits.at(i); });
      for (const int count : visits) ASSERT_EQ(count, 1) << threads << " threads";
    }
  }
}

TEST(AtHome, AFailureOrAStopCheckEndsTheWork) {
  const auto fail_at_700 = [](Index i) { require(i != 700, "item ", i, "."); };
  EXPECT_REFUSED(for_each_at_home(Cpu{Executor::cpu(4)}, 1000, fail_at_700), InvalidArgument,
                 "item 700.");
  Index done = 0;
  const Executor exec = Executor::cpu(1).with_stop_check([&] { return done == 10; });
  EXPECT_THROW(for_each_at_home(Cpu{exec}, 1000, [&](Index) { ++done; }), Interrupted);
  EXPECT_EQ(done, 10);
}

}  // namespace
}  // namespace amorpha::testing
