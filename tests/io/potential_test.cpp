#include "io/mutated.hpp"
#include "io/read_potential.hpp"
#include "io/scratch.hpp"

namespace amorpha::io {
namespace {

using PotentialFiles = testing::InScratchFolder;

std::filesystem::path potential_samples() {
  return std::filesystem::path(AMORPHA_TEST_DATA).parent_path() / "io/samples/potential";
}

TEST_F(PotentialFiles, AreReadOrRefusedAfterAnyMutation) {
  for (const std::filesystem::path& sample :
       std::filesystem::directory_iterator(potential_samples())) {
    const auto read = [&](const std::string& bytes) {
      if (sample.extension() == ".eam") return testing::read_any_eam_file(save(bytes), "eam");
      if (sample.extension() == ".alloy")
        return testing::read_any_eam_file(save(bytes), "eam/alloy");
      return sample.extension() == ".json" ? testing::read_any_potential(bytes)
                                           : testing::read_any_pair_table(save(bytes), "EVEN");
    };
    const std::string original = testing::contents_of(sample);
    ASSERT_TRUE(read(original)) << sample;
    std::mt19937 random(1);
    int refused = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      ASSERT_NO_THROW(refused += read(testing::mutated(original, random)) ? 0 : 1)
          << sample << ": " << trial;
    }
    EXPECT_GT(refused, 0) << sample;
  }
}

TEST_F(PotentialFiles, HaveTheSameLimitAsText) {
  EXPECT_REFUSED(parse_potential(std::string(max_potential_bytes + 1, ' '), "p"), FormatError,
                 "p: the text has over 16777216 bytes");
}

TEST_F(PotentialFiles, NumberTheirLabels) {
  const PotentialFile file = read_potential(potential_samples() / "labels.json");
  EXPECT_THAT(file.type_names, ::testing::ElementsAre("Ni", "P"));
  const glass::LennardJones::Pair mixed = std::get<glass::LennardJones>(file.potential).pairs.at(1);
  EXPECT_EQ(std::tuple(mixed.first, mixed.second, mixed.sigma), std::tuple(1, 0, 0.8));
}

TEST_F(PotentialFiles, SpaceATablesRowsAsLammpsDoes) {
  using ::testing::DoubleEq;
  using ::testing::ElementsAre;
  const PotentialFile file = parse_potential(R"({"style": "table", "pairs": [
      {"types": [1, 1], "file": "springs.table", "keyword": "EVEN"},
      {"types": [1, 7], "file": "springs.table", "keyword": "SQUARES", "cutoff": 1.9},
      {"types": [7, 7], "file": "springs.table", "keyword": "LISTED"}]})",
                                             "potential", potential_samples());
  const auto& pairs = std::get<glass::Tabulated>(file.potential).pairs;
  EXPECT_THAT(pairs.at(0).r, ElementsAre(0.5, DoubleEq(1.0), DoubleEq(1.5), 2.0));
  EXPECT_THAT(pairs.at(0).energy, ElementsAre(2.25, 1.0, 0.25, 0.0));
  EXPECT_THAT(pairs.at(0).force, ElementsAre(3.0, 2.0, 1.0, 0.0));
  EXPECT_EQ(pairs.at(0).force_slopes, (std::array{-2.0, -2.0}));
  EXPECT_THAT(pairs.at(1).r,
              ElementsAre(1.0, DoubleEq(std::sqrt(2.0)), DoubleEq(std::sqrt(3.0)), 2.0));
  EXPECT_EQ(std::tuple(pairs.at(1).second, pairs.at(1).cutoff), std::tuple(7, 1.9));
  EXPECT_THAT(pairs.at(2).r, ElementsAre(0.5, 0.75, 1.0, 1.5, 2.0));
  EXPECT_THAT(file.tables, ElementsAre(potential_samples() / "springs.table"));
}

}  // namespace
}  // namespace amorpha::io
