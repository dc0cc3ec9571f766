// The CPU takes short cuts where the triplets are sorted or come in runs of one row. These tests
// give it such input, and input that only seems so.

#include "sparse/assembly_direct.hpp"
#include "sparse/reference.hpp"

namespace amorpha::testing {
namespace {

using namespace sparse;

class OrderedAssembly : public SparseTest {
 protected:
  /// Enough for several threads, with empty rows at the start, inside and at the end.
  Sample sorted() {
    Sample sample{{150'000, 500}};
    for (Index row = 3; row < 140'000; row += 1 + Index(random() % 3)) {
      for (auto column = Index(random() % 200); column < 500; column += 1 + Index(random() % 200)) {
        sample.add(row, column, random);
      }
    }
    return sample;
  }

  /// The rows of 6 × 6 element matrices, with the elements in no order.
  Sample in_runs(Index columns = 3000) {
    Sample sample{{3000, columns}};
    for (int element = 0; element < 2000; ++element) {
      const auto corner = Index(1 + random() % 2900);
      for (Index k = 0; k < 36; ++k) sample.add(corner + k / 6 * 7, corner + k % 6 * 7, random);
    }
    return sample;
  }

  void expect_right(const Sample& sample) {
    const Entries expected = sample.expected();
    for (const int threads : {1, 3}) {
      const Assembled found = sample.assemble(exec.with_threads(threads));
      EXPECT_TRUE(entries_of(exec, found.matrix) == expected) << threads;
      EXPECT_EQ(found.merged, std::ssize(sample.rows) - std::ssize(expected));
    }
  }
};
AMORPHA_ON_EACH_DEVICE(OrderedAssembly);

TEST_P(OrderedAssembly, TheShortCutsAcceptTheirKindOfInput) {
  const Cpu cpu{Executor::cpu(3)};
  const auto accepts = [&](const auto& short_cut, const Sample& sample) {
    const auto i = upload(cpu.exec, sample.rows);
    const auto j = upload(cpu.exec, sample.columns);
    const auto v = upload(cpu.exec, sample.values);
    const Coordinates coordinates{
        {cpu.exec, i.view(), "i"}, {cpu.exec, j.view(), "j"}, sample.shape, 18, 12};
    return short_cut(cpu, coordinates, {cpu.exec, v.view(), "v"}).has_value();
  };
  EXPECT_TRUE(accepts(copy_sorted<double>, sorted()));
  EXPECT_FALSE(accepts(copy_sorted<double>, in_runs()));
  EXPECT_TRUE(accepts(sum_by_runs<double>, in_runs()));
}

TEST_P(OrderedAssembly, KeepsSortedTriplets) { expect_right(sorted()); }

TEST_P(OrderedAssembly, NoticesOneTripletOutOfOrderOrRepeated) {
  const Sample clean = sorted();
  // The first of a batch, the first of a thread's share, and the last.
  for (const std::size_t place : {std::size_t{64}, std::size_t{1} << 17U, clean.rows.size() - 1}) {
    SCOPED_TRACE(place);
    Sample sample = clean;
    sample.rows[place] = sample.rows[place - 1];
    sample.columns[place] = sample.columns[place - 1];
    expect_right(sample);
  }
  Sample sample = clean;
  sample.rows[(1U << 17U) - 2] = sample.shape.rows - 1;
  expect_right(sample);
}

TEST_P(OrderedAssembly, SumsRunsInTheirOrder) {
  Sample sample = in_runs();
  expect_right(sample);
  sample.scatter(5000, random);
  expect_right(sample);
  for (Index k = 0; k < 300'000; ++k) sample.add(77, k % 2999, random);
  expect_right(sample);
}

TEST_P(OrderedAssembly, ReadsRunsOfFloatsFromStructs) {
  struct Term {
    std::int32_t row;
    float column;
    float value;
  };
  Sample sample = in_runs();
  std::vector<Term> terms;
  for (std::size_t k = 0; k < sample.rows.size(); ++k) {
    sample.values[k] = double(random() % 1000);  // Their sums are exact.
    terms.push_back({int(sample.rows[k]), float(sample.columns[k]), float(sample.values[k])});
  }
  const auto stored = upload(exec, terms);
  const auto field = [&]<class T>(const T* first) {
    return View<const T, 1>(first, {std::ssize(terms)}, {sizeof(Term)}, exec.device());
  };
  const Term* first = stored.data();
  const Triplets triplets{field(&first->row), field(&first->column), field(&first->value)};
  const Matrix matrix = from_triplets(exec, triplets, sample.shape).matrix;
  EXPECT_EQ(matrix.precision(), Precision::float32);
  EXPECT_TRUE(entries_of(exec, matrix) == sample.expected());
}

TEST_P(OrderedAssembly, NamesABadTriplet) {
  constexpr Index widest = std::numeric_limits<std::int32_t>::max();
  for (const Sample& clean : {sorted(), in_runs(), in_runs(widest - 1), in_runs(widest)}) {
    const std::size_t last = clean.rows.size() - 1;
    for (const std::size_t place : {std::size_t{0}, std::size_t{50'001}, last}) {
      for (const Index row : {Index{-1}, clean.shape.rows}) {
        Sample sample = clean;
        sample.rows[place] = row;
        EXPECT_REFUSED(sample.assemble(exec), InvalidArgument,
                       concat("triplet ", place, " has row ", row));
      }
      for (const Index column : {Index{-1}, clean.shape.columns, Index{1} << 32}) {
        Sample sample = clean;
        sample.columns[place] = column;
        EXPECT_REFUSED(sample.assemble(exec), InvalidArgument,
                       concat("triplet ", place, " has column ", column));
      }
    }
  }
}

TEST_P(OrderedAssembly, RunsNeedLittleScratch) {
  Sample sample{{20'000, 100}};
  for (Index k = 0; k < 1'000'000; ++k) sample.add(k / 4 * 1009 % 20'000, k % 97, random);
  const auto i = upload(exec, sample.rows);
  const auto j = upload(exec, sample.columns);
  const auto v = upload(exec, sample.values);
  take_memory_use();
  const Assembled found =
      from_triplets(exec.with_threads(2), {i.view(), j.view(), v.view()}, sample.shape);
  const MemoryUse use = take_memory_use();
  EXPECT_LT(use.peak - use.current, (exec.is_cuda() ? 25 : 16) * sample.rows.size());
}

}  // namespace
}  // namespace amorpha::testing
