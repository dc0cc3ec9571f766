#include <amorpha/workflow/evolution_job.hpp>

#include "io/scratch.hpp"

namespace amorpha::testing {
namespace {

class EvolutionResume : public InScratchFolder {
 protected:
  [[nodiscard]] workflow::EvolutionJob new_job(Index generations) const {
    return {.folder = folder,
            .setup = workflow::new_setup({.rules = evolve::Rules::mini2021,
                                          .width = 4,
                                          .height = 4,
                                          .genome_size = 2000,
                                          .backup_step = 10}),
            .generations = generations};
  }

  [[nodiscard]] workflow::EvolutionJobResult resumed() const {
    return workflow::run_evolution(exec, {.folder = folder, .resume = workflow::last_checkpoint});
  }
};

TEST_F(EvolutionResume, GoesToThePlannedEndAndNoFurther) {
  const Executor stopping = exec.with_stop_check(
      [&] { return std::filesystem::exists(folder / "backup" / "backup_10.ckpt"); });
  EXPECT_THROW(workflow::run_evolution(stopping, new_job(30)), Interrupted);
  const workflow::EvolutionJobResult rest = resumed();
  EXPECT_EQ(std::tuple(rest.first_generation, rest.last_generation, rest.was_finished),
            std::tuple(10, 30, false));
  const std::string rows = contents_of(folder / "stats" / "stats_simd_best.csv");
  EXPECT_EQ(std::ranges::count(rows, '\n'), 31);

  EXPECT_TRUE(resumed().was_finished);
  EXPECT_EQ(contents_of(folder / "stats" / "stats_simd_best.csv"), rows);
}

}  // namespace
}  // namespace amorpha::testing
