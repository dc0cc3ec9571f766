#pragma once

// Triplets and matrices as ordered maps, to compare with.

#include <amorpha/sparse/algebra.hpp>
#include <amorpha/sparse/assembly.hpp>
#include <map>
#include <random>

#include "sparse/csr.hpp"
#include "support.hpp"

namespace amorpha::testing {

using Entries = std::map<std::pair<Index, Index>, double>;

struct Sample {
  sparse::Shape shape;  ///< In blocks.
  sparse::Shape block = {1, 1};
  std::vector<Index> rows = {}, columns = {};
  std::vector<double> values = {};

  /// The values span many magnitudes, so that a sum shows its order.
  void add(Index row, Index column, std::mt19937_64& random) {
    rows.push_back(row);
    columns.push_back(column);
    for (Index k = 0; k < block.rows * block.columns; ++k) {
      values.push_back(std::ldexp(std::normal_distribution<>()(random), int(random() % 40) - 20));
    }
  }

  Sample& scatter(Index count, std::mt19937_64& random) {
    for (Index k = 0; k < count; ++k) {
      const auto row = Index(random() % std::uint64_t(shape.rows));
      add(row, Index(random() % std::uint64_t(shape.columns)), random);
    }
    return *this;
  }

  [[nodiscard]] sparse::Shape full_shape() const {
    return {shape.rows * block.rows, shape.columns * block.columns};
  }

  [[nodiscard]] sparse::Assembled assemble(const Executor& exec,
                                           sparse::AssemblyOptions options = {}) const {
    options.block = block;
    const auto i = upload(exec, rows);
    const auto j = upload(exec, columns);
    const auto v = upload(exec, values);
    return sparse::from_triplets(exec, {i.view(), j.view(), v.view()}, full_shape(), options);
  }

  [[nodiscard]] Entries expected(sparse::Duplicates rule = sparse::Duplicates::sum) const {
    Entries entries;
    auto value = values.begin();
    for (std::size_t k = 0; k < rows.size(); ++k) {
      for (Index i = 0; i < block.rows; ++i) {
        for (Index j = 0; j < block.columns; ++j) {
          double& sum = entries[{rows[k] * block.rows + i, columns[k] * block.columns + j}];
          sum = rule == sparse::Duplicates::sum ? sum + *value++ : *value++;
        }
      }
    }
    return entries;
  }
};

/// What a matrix stores. It also checks that columns rise within each row.
inline Entries entries_of(const Executor& exec, const sparse::Matrix& matrix) {
  const sparse::Matrix host = sparse::to_host(exec, matrix);
  Entries entries;
  sparse::with_csr(host, [&](auto a) {
    EXPECT_EQ(a.rows.begin(0), 0);
    EXPECT_EQ(a.rows.begin(a.rows.count), host.entries());
    for (Index row = 0; row < a.rows.count; ++row) {
      for (Index entry = a.rows.begin(row); entry < a.rows.end(row); ++entry) {
        const Index column = a.rows.columns[entry];
        EXPECT_TRUE(entry == a.rows.begin(row) || a.rows.columns[entry - 1] < column) << row;
        for (Index k = 0; k < a.area(); ++k) {
          entries[{row * a.height + k / a.width, column * a.width + k % a.width}] =
              a.block(entry)[k];
        }
      }
    }
  });
  return entries;
}

class SparseTest : public OnEachDevice {
 protected:
  void TearDown() override { sparse::set_narrow_limit(std::numeric_limits<std::int32_t>::max()); }

  std::mt19937_64 random{1};
};

}  // namespace amorpha::testing
