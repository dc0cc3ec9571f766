#include "sparse/reference.hpp"

namespace amorpha::testing {
namespace {

using namespace sparse;

class Assembly : public SparseTest {};
AMORPHA_ON_EACH_DEVICE(Assembly);

TEST_P(Assembly, MatchesAMapBitForBitOnRandomProblems) {
  for (int round = 0; round < 120; ++round) {
    const auto size = [&](int bits) { return 1 + Index(random() % (1U << random() % bits)); };
    Sample sample{{size(11), size(round % 5 == 0 ? 31 : 11)}};
    if (round % 4 == 0) sample.block = {1 + round % 3, 2};
    sample.scatter(size(13) - 1, random);
    const Duplicates rule = round % 3 == 0 ? Duplicates::last : Duplicates::sum;
    const Assembled found =
        sample.assemble(exec, {.duplicates = rule, .wide_indices = round % 2 == 1});
    const Entries expected = sample.expected(rule);
    ASSERT_TRUE(entries_of(exec, found.matrix) == expected) << round;
    ASSERT_EQ(found.merged, std::ssize(sample.rows) -
                                std::ssize(expected) / (sample.block.rows * sample.block.columns));
  }
}

TEST_P(Assembly, DoesNotDependOnThreadsOrOnHowEvenTheRowsAre) {
  for (const Index crowded : {0, 3000, 300'000}) {
    Sample sample{{4000, 90'000}};
    for (Index k = 0; k < 150'000; ++k) {
      sample.scatter(1, random);
      for (int twice = 0; twice < 2 && 2 * k < crowded; ++twice) {
        sample.add(77, Index(random() % 9000), random);
      }
    }
    const Entries expected = sample.expected();
    for (const int threads : {1, 3}) {
      const Assembled found =
          sample.assemble(exec.with_threads(threads), {.wide_indices = threads == 3});
      ASSERT_TRUE(entries_of(exec, found.matrix) == expected) << crowded;
    }
  }
}

TEST_P(Assembly, ElementsGiveTheSameMatrixWithAndWithoutAPlan) {
  // In order, a few rows take each stretch of the input; in the other order, none does.
  for (const Index stride : {1, 1009}) {
    Sample sample{{6000, stride == 1 ? 6000 : 1 << 30}};
    for (Index k = 0; k < 64 * 3000; ++k) {
      const Index place = k * stride % (64 * 3000);
      const Index corner = place / 64 / 2 * 3 + place / 64 / 1000 * 400;  // Some rows stay empty.
      sample.add(corner + place / 8 % 8 * 5, corner + place % 8 * 5, random);
    }
    sample.add(5999, 0, random);
    sample.values.back() = -0.0;
    const Entries expected = sample.expected();
    for (const int threads : {1, 3}) {
      const Executor where = exec.with_threads(threads);
      const AssemblyPlan plan(where, upload(exec, sample.rows).view(),
                              upload(exec, sample.columns).view(), sample.shape);
      for (const Matrix& matrix : {sample.assemble(where).matrix,
                                   plan.assemble(where, upload(exec, sample.values).view())}) {
        ASSERT_TRUE(entries_of(exec, matrix) == expected);
        EXPECT_TRUE(std::signbit(get(exec, matrix, 5999, 0)));
      }
    }
  }
}

TEST_P(Assembly, WidensWhenASizeNeedsIt) {
  Sample wide{{5, Index{1} << 45}};
  const Matrix matrix = wide.scatter(500, random).assemble(exec).matrix;
  EXPECT_TRUE(matrix.has_wide_indices());
  EXPECT_TRUE(entries_of(exec, matrix) == wide.expected());

  Sample edge{{2, std::numeric_limits<std::int32_t>::max()}};
  for (const Index column : {edge.shape.columns - 1, Index{0}, edge.shape.columns - 1}) {
    edge.add(1, column, random);
  }
  EXPECT_FALSE(edge.assemble(exec).matrix.has_wide_indices());
  EXPECT_TRUE(entries_of(exec, edge.assemble(exec).matrix) == edge.expected());

  set_narrow_limit(100);
  Sample sample{{20, 20}};
  EXPECT_FALSE(sample.scatter(100, random).assemble(exec).matrix.has_wide_indices());
  EXPECT_TRUE(sample.scatter(1, random).assemble(exec).matrix.has_wide_indices());
}

TEST_P(Assembly, TakesNoTripletsAndNoRows) {
  for (const Shape shape : {Shape{3, 4}, Shape{0, 0}, Shape{0, 2}, Shape{2, 0}}) {
    const Matrix matrix = Sample{shape}.assemble(exec).matrix;
    EXPECT_EQ(matrix.shape(), shape);
    EXPECT_TRUE(entries_of(exec, matrix).empty());
  }
}

TEST_P(Assembly, ReadsStructsBackwardsWithAConstantValue) {
  struct Link {
    float column;
    std::int32_t row;
  };
  const auto links = upload<Link>(exec, {{1, 0}, {2, 1}, {1, 0}});
  const auto value = upload<float>(exec, {0.5F});
  const Link* last = links.data() + 2;
  constexpr Index back = -Index{sizeof(Link)};
  const Triplets triplets{View<const std::int32_t, 1>(&last->row, {3}, {back}, exec.device()),
                          View<const float, 1>(&last->column, {3}, {back}, exec.device()),
                          View<const float, 1>(value.data(), {3}, {0}, exec.device())};
  const Matrix matrix = from_triplets(exec, triplets, {2, 3}).matrix;
  EXPECT_EQ(matrix.precision(), Precision::float32);
  EXPECT_EQ(entries_of(exec, matrix), (Entries{{{0, 1}, 1.0}, {{1, 2}, 0.5}}));
}

TEST_P(Assembly, NamesTheFirstBadTriplet) {
  const auto assemble = [&](auto row, auto column) {
    std::vector<decltype(row)> rows(70'000, 1);
    std::vector<decltype(column)> columns(rows.size(), 2);
    rows[41'000] = row;
    columns[41'000] = column;
    rows[69'000] = -5;
    const auto i = upload(exec, rows);
    const auto j = upload(exec, columns);
    return from_triplets(exec, {i.view(), j.view(), i.view()}, {10, 1 << 25});
  };
  const auto expect = [&](auto row, auto column, const std::string& text) {
    EXPECT_REFUSED(assemble(row, column), InvalidArgument, "triplet 41000 has " + text);
  };
  expect(10, 0, "row 10, but the matrix has 10 rows");
  expect(Index{1} << 32, 0, "row 4294967296, but the matrix has 10 rows");
  expect(0, -1, "column -1, but the matrix has 33554432 columns; indices start at 0");
  expect(1.5F, 0, "row 1.5, but an index must be a whole number");
  expect(0, -0.25, "column -0.25, but an index must be a whole number");
  expect(0, std::nan(""), "column nan, but an index must be a whole number");
  expect(HUGE_VALF, 0, "row inf, but an index must be a whole number");
  expect(0, 0x1p24F, "column 16777216, but float32 holds only");
  EXPECT_REFUSED(assemble(0, 0x1p24F - 1), InvalidArgument, "triplet 69000 has row -5");
}

TEST_P(Assembly, NamesTheFirstRepeatIfDuplicatesAreAnError) {
  Sample sample{{9, 9}};
  for (const Index k : {1, 7, 4, 7, 1, 7}) sample.add(k, 8 - k, random);
  EXPECT_REFUSED(sample.assemble(exec, {.duplicates = Duplicates::error}), InvalidArgument,
                 "triplet 3 repeats row 7, column 1 of triplet 1");
}

TEST_P(Assembly, APlanRefillsItsMatrix) {
  Sample sample{{30, 40}, {2, 3}};
  sample.scatter(2000, random);
  const AssemblyPlan plan(exec, upload(exec, sample.rows).view(),
                          upload(exec, sample.columns).view(), sample.full_shape(),
                          {.block = sample.block});
  Matrix matrix = plan.assemble(exec, upload(exec, sample.values).view());
  std::ranges::shuffle(sample.values, random);
  const auto values = upload(exec, sample.values);
  plan.refill(exec, values.view(), matrix);
  EXPECT_TRUE(entries_of(exec, matrix) == sample.expected());

  Matrix other = sample.assemble(exec).matrix;
  EXPECT_REFUSED(plan.refill(exec, values.view(), other), InvalidArgument, "not made by this plan");
  EXPECT_REFUSED(plan.assemble(exec, upload(exec, sample.rows).view()), InvalidArgument,
                 "2000 triplets with 2 × 3 blocks, but 2000 values");
}

TEST_P(Assembly, ChecksCompressedRows) {
  const auto columns = upload<int>(exec, {2, 0, 2, 1});
  const auto assemble = [&](const std::vector<int>& offsets) {
    return from_csr(exec, upload(exec, offsets).view(), columns.view(), columns.view(), {4, 3});
  };
  EXPECT_EQ(entries_of(exec, assemble({0, 0, 3, 3, 4}).matrix),
            (Entries{{{1, 0}, 0.0}, {{1, 2}, 4.0}, {{3, 1}, 1.0}}));
  EXPECT_REFUSED(assemble({1, 1, 3, 3, 4}), InvalidArgument, "offset 0 does not");
  EXPECT_REFUSED(assemble({0, 9, 3, 3, 4}), InvalidArgument, "offset 2 does not");
  EXPECT_REFUSED(assemble({0, 0, 3, 3, 3}), InvalidArgument, "offset 4 does not");
}

TEST_P(Assembly, NeedsUnder32BytesOfScratchATriplet) {
  for (const Index rows : {20'000, 2}) {
    Sample sample{{rows, 100}};
    sample.scatter(1'000'000, random);
    const auto i = upload(exec, sample.rows);
    const auto j = upload(exec, sample.columns);
    take_memory_use();
    const Assembled found = from_triplets(exec, {i.view(), j.view(), j.view()}, sample.shape);
    const MemoryUse use = take_memory_use();
    EXPECT_LT(use.peak - use.current, 32 * sample.rows.size());
  }
}

}  // namespace
}  // namespace amorpha::testing
