#include "evolve/genomes.hpp"
#include "evolve/plain.hpp"
#include "evolve/reduced/mutation.hpp"
#include "evolve/reduced/selection.hpp"
#include "support.hpp"

namespace amorpha::evolve {
namespace {

using testing::crowded_genome;
using testing::PlainModel;

class Evaluate : public testing::OnEachDevice {};
AMORPHA_ON_EACH_DEVICE(Evaluate);

auto fields(const Rna& r) { return std::tuple(r.promoter, r.length, r.expression, r.coding); }
auto fields(const Protein& p) {
  return std::tuple(p.position, p.codons, p.m, p.w, p.h, p.concentration, p.functional);
}

template <class T>
bool same_fields(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(a, b, [](const T& x, const T& y) { return fields(x) == fields(y); });
}

std::size_t trial_size(std::mt19937& random, int trial) {
  return 22 + random() % (trial % 10 == 0 ? 5000 : 300);
}

TEST_P(Evaluate, AgreesWithThePlainEvaluator) {
  std::mt19937 random(1);
  const int trials = std::getenv("AMORPHA_FEW_TRIALS") != nullptr ? 200 : 3000;
  int across_origin = 0;
  int shared = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const Model model{.rules = trial % 2 == 0 ? Rules::mini2018 : Rules::mini2021,
                      .w_max = trial % 7 == 0 ? std::optional(0.8) : std::nullopt};
    const std::string genome = crowded_genome(random, trial_size(random, trial), trial % 3 != 0);
    const Evaluation expected = PlainModel(model).evaluate(genome);
    const Evaluation found = evaluate(exec, Genome(genome), model);
    ASSERT_TRUE(same_fields(found.rnas, expected.rnas)) << genome;
    ASSERT_TRUE(same_fields(found.proteins, expected.proteins)) << genome;
    ASSERT_TRUE(found.phenotype == expected.phenotype) << genome;
    ASSERT_NEAR(found.metabolic_error, expected.metabolic_error, 1e-15) << genome;
    ASSERT_NEAR(found.fitness, expected.fitness, 1e-12 * expected.fitness + 1e-300) << genome;
    for (const Protein& protein : found.proteins) {
      across_origin += protein.position + 16 + 3 * protein.codons > std::ssize(genome) ? 1 : 0;
      shared += protein.concentration > 1.0 ? 1 : 0;
    }
  }
  EXPECT_GT(across_origin, trials / 50);
  EXPECT_GT(shared, trials / 50);
}

TEST(Rescan, KeepsAScoreOnlyIfThePlainEvaluatorAgrees) {
  std::mt19937 random(2);
  int kept = 0;
  int recounted = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const Model model{.rules = trial % 2 == 0 ? Rules::mini2018 : Rules::mini2021};
    const PlainModel plain(model);
    std::string genome = crowded_genome(random, 22 + random() % 300, trial % 3 == 0);
    const int size = static_cast<int>(genome.size());
    std::vector<Word> words(words_for(size));
    std::ranges::copy(Genome(genome).words(), words.begin());
    close_circle(words.data(), size);
    Evaluation before = plain.evaluate(genome);
    for (int step = 0; step < 50; ++step) {
      const int position = static_cast<int>(random() % size);
      genome[position] ^= 1;
      const Evaluation after = plain.evaluate(genome);
      Score change;
      if (flip_and_rescan(words.data(), size, rule_set(model.rules), position, change)) {
        ASSERT_TRUE(same_fields(after.proteins, before.proteins)) << genome << " " << position;
        ASSERT_EQ(std::ssize(after.rnas) - std::ssize(before.rnas), change.non_coding_rnas);
        ++kept;
        recounted += change.non_coding_rnas != 0 ? 1 : 0;
      }
      ASSERT_EQ(Genome(words, size).digits(), genome);
      before = after;
    }
  }
  EXPECT_GT(kept, 10'000);
  EXPECT_GT(recounted, 200);
}

TEST(Spin, NeverRunsOffTheEndNorTakesAWeightOfZero) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 1000; ++trial) {
    Weights weights{};
    for (int i = 1; i < 7; ++i) weights[i] = 1.0 + static_cast<double>(random() % 1000);
    EXPECT_EQ(spin(weights, 1 - 0x1p-53), 6);
    EXPECT_EQ(spin(weights, 0x1p-48), 1);
  }
}

TEST(Spin, TheQuickFormAgreesOrAbstains) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 1000; ++trial) {
    Weights weights{};
    for (double& weight : weights) weight = 1e-40 * static_cast<double>(1 + random() % 1000);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    double boundary = 0.0;
    for (int i = 0; i < neighbors - 1; ++i) {
      boundary += weights[i] / total;
      ASSERT_EQ(quick_spin(weights, boundary), -1);
      for (const double step : {-2e-13, 2e-13}) {
        ASSERT_EQ(quick_spin(weights, boundary + step), spin(weights, boundary + step));
      }
    }
    ASSERT_EQ(quick_spin(weights, 0.0), -1);
  }
  EXPECT_EQ(quick_spin(Weights{1e-300}, 0.5), -1);
}

}  // namespace
}  // namespace amorpha::evolve
