// Items that share their launches get what each would get alone.

#include "core/batch.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "core/primitives_probe.hpp"
#include "core/transfer.hpp"
#include "support.hpp"

namespace amorpha::testing {

extern template struct Probe<Cuda>;

namespace {

class Batches : public OnEachDevice {};
AMORPHA_ON_EACH_DEVICE(Batches);

/// Around the limits of one block, and of the copies that are merged.
constexpr std::array<Index, 9> item_sizes{1, 0, 255, 4097, 256, 70'001, 8192, 8193, 20'000};

struct Outcome {
  std::vector<Index> counted, scanned, binned;
  std::vector<std::uint64_t> keys;
  std::vector<std::int32_t> order;
  double sum = 0.0;

  bool operator==(const Outcome&) const = default;
};

/// Items differ in size, and in which steps they take.
Outcome work_on(const Executor& exec, Index item) {
  const Index n = item_sizes.at(item % item_sizes.size());
  const int bits = item % 2 == 0 ? 9 : 40;
  std::mt19937_64 random(item);
  std::vector<std::uint64_t> keys(n);
  std::ranges::generate(keys, [&] { return random() >> (64 - bits); });
  std::vector<std::int32_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  const std::vector<double> reals(keys.begin(), keys.end());
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    Outcome outcome;
    Array<Index, 1> counted = Probe<Backend>::count_up(backend, n);
    if (item % 3 == 0) outcome.counted = download(exec, counted);
    exclusive_scan(backend, counted.view());
    Array<std::uint64_t, 1> sorted_keys = upload(exec, keys);
    Array<std::int32_t, 1> sorted_order = upload(exec, order);
    sort_pairs(backend, sorted_keys, sorted_order, bits);
    if (item % 4 != 1) outcome.binned = Probe<Backend>::count_twice(backend, n, 200);
    outcome.sum = Probe<Backend>::sum(backend, upload(exec, reals).view(), true);
    outcome.scanned = download(exec, counted);
    outcome.keys = download(exec, sorted_keys);
    outcome.order = download(exec, sorted_order);
    return outcome;
  });
}

TEST_P(Batches, GiveWhatOneThreadGivesForEachItem) {
  Batcher batcher(exec.with_threads(3));
  for (const Index count : {11, 1, 4}) {
    std::vector<Outcome> found(count);
    batcher.run(count, [&](const Executor& own, Index k) { found[k] = work_on(own, count + k); });
    for (Index k = 0; k < count; ++k)
      EXPECT_TRUE(found[k] == work_on(Executor::cpu(1), count + k)) << k << " of " << count;
  }
}

TEST_P(Batches, ReportTheEarliestFailureAndFinishTheItemsBeforeIt) {
  Batcher batcher(exec.with_threads(2));
  std::vector<Outcome> found(6);
  const auto work = [&](const Executor& own, Index k) {
    require(k != 4, "item ", k, ".");
    found[k] = work_on(own, k);
    require(k != 2, "item ", k, ".");
  };
  EXPECT_REFUSED(batcher.run(6, work), InvalidArgument, "item 2.");
  for (Index k = 0; k < 2; ++k) EXPECT_TRUE(found[k] == work_on(Executor::cpu(1), k));
  found.assign(2, {});
  batcher.run(2, work);
  EXPECT_TRUE(found[0] == work_on(Executor::cpu(1), 0));
}

TEST_P(Batches, StopWhenAskedAndLeaveNoMemoryBehind) {
  const std::size_t before = take_memory_use().current;
  // Only the calling thread asks, and others could finish before it does.
  const Executor stopped = exec.with_threads(1).with_stop_check([] { return true; });
  EXPECT_THROW(Batcher(stopped).run(5, work_on), Interrupted);
  EXPECT_EQ(take_memory_use().current, before);
}

TEST_P(Batches, BytesGoToTheDeviceAndBackInBlocks) {
  const Executor three = exec.with_threads(3);
  std::string sent(3 * transfer_block + 17, '\0');
  std::ranges::generate(sent, [random = std::mt19937(1)]() mutable { return char(random()); });
  Array<char, 1> bytes(three, {std::ssize(sent)});
  write_to_device(three, bytes.view(), [&](Index offset, std::span<char> block) {
    sent.copy(block.data(), block.size(), offset);
  });
  std::string back(sent.size(), '\0');
  read_from_device(three, bytes.view(), [&](Index offset, std::span<char> block) {
    std::ranges::copy(block, back.begin() + offset);
  });
  EXPECT_TRUE(back == sent);
}

}  // namespace
}  // namespace amorpha::testing
