#include <amorpha/io/matrix_market.hpp>
#include <amorpha/sparse/assembly.hpp>

#include "io/mutated.hpp"
#include "io/scratch.hpp"

namespace amorpha::io {
namespace {

namespace fs = std::filesystem;
using testing::contents_of;

class Market : public testing::InScratchFolder {
 protected:
  /// The file's matrix, as we write it.
  std::string rewritten(const fs::path& path) {
    const MarketMatrix matrix = read_matrix_market(exec, path);
    if (const auto* dense = std::get_if<Array<double, 2>>(&matrix)) {
      write_matrix_market(exec, folder / "output", dense->view());
    } else if (const auto* complex = std::get_if<Array<std::complex<double>, 2>>(&matrix)) {
      write_matrix_market(exec, folder / "output", complex->view());
    } else {
      write_matrix_market(exec, folder / "output", std::get<sparse::Matrix>(matrix));
    }
    return contents_of(folder / "output");
  }
};

TEST_F(Market, SamplesAreReadOrRefusedAfterAnyMutation) {
  const fs::path samples = fs::path(AMORPHA_TEST_DATA).parent_path() / "io/samples/matrix_market";
  for (const fs::path& sample : fs::directory_iterator(samples)) {
    const std::string original = contents_of(sample);
    std::mt19937 random(1);
    int accepted = 0;
    for (int trial = 0; trial < 500; ++trial) {
      const fs::path path = save(testing::mutated(original, random));
      std::string text;
      try {
        text = rewritten(path);
      } catch (const FormatError& error) {
        ASSERT_THAT(error.what(), ::testing::ContainsRegex("/input:[1-9][0-9]*: "));
        continue;
      }
      ASSERT_EQ(rewritten(save(text)), text) << sample << ": " << trial;
      ++accepted;
    }
    EXPECT_GT(accepted, 0) << sample;
  }
}

TEST_F(Market, WritesAMatrixWithWideIndices) {
  const auto indices = testing::upload<std::int32_t>(exec, {2, 0});
  const auto values = testing::upload<double>(exec, {0.1, -3.0});
  const sparse::Assembled wide = sparse::from_triplets(
      exec, {indices.view(), indices.view(), values.view()}, {3, 3}, {.wide_indices = true});
  write_matrix_market(exec, folder / "a.mtx", wide.matrix, {.symmetry = MarketSymmetry::symmetric});
  EXPECT_EQ(contents_of(folder / "a.mtx"),
            "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n1 1 -3\n3 3 0.1\n");
}

}  // namespace
}  // namespace amorpha::io
