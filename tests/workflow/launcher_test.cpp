#include "workflow/launcher.hpp"

#include <amorpha/core/version.hpp>
#include <amorpha/workflow/ranks.hpp>

#include "environment.hpp"
#include "support.hpp"

namespace amorpha::workflow {
namespace {

Launch launch_with(const ScopedEnvironment::Variables& variables) {
  const ScopedEnvironment environment(variables);
  return find_launch();
}

TEST(Launcher, SomeGiveTheNumberOfProcesses) {
  EXPECT_FALSE(launch_with({}).may_have_others());
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    EXPECT_FALSE(launch_with({{name, "1"}}).may_have_others()) << name;
    EXPECT_EQ(launch_with({{name, "4"}}).size, 4) << name;
  }
}

TEST(Launcher, OthersGiveOnlyTheRank) {
  for (const char* name : {"PMIX_RANK", "PALS_RANKID", "PMI_RANK", "PMI_ID"}) {
    EXPECT_TRUE(launch_with({{name, "0"}}).may_have_others()) << name;
    EXPECT_FALSE(launch_with({{name, "0"}}).has_others()) << name;
    EXPECT_TRUE(launch_with({{name, "3"}}).has_others()) << name;
  }
}

TEST(Launcher, TheInnermostCountsInAnInteractiveSlurmStep) {
  const ScopedEnvironment step({{"SLURM_STEP_NUM_TASKS", "1"},
                                {"PMIX_NAMESPACE", "slurm.pmix.81.0"},
                                {"PMIX_RANK", "0"},
                                {"PALS_RANKID", "0"}});
  EXPECT_FALSE(find_launch().may_have_others());
  EXPECT_TRUE(launch_with({{"PMIX_NAMESPACE", "prterun-node-7@1"}}).may_have_others());
  EXPECT_EQ(launch_with({{"PMI_SIZE", "8"}}).size, 8);
}

TEST(Launcher, ABuildWithoutMpiRefusesToRunBesideOthers) {
  if (!build_info().mpi.empty()) GTEST_SKIP() << "this build has MPI";
  const auto ranks_with = [](const char* name, const char* value) {
    const ScopedEnvironment environment(ScopedEnvironment::Variables{{name, value}});
    return Ranks::from_launcher().size();
  };
  EXPECT_EQ(ranks_with("PMI_SIZE", "1"), 1);
  EXPECT_EQ(ranks_with("PMIX_RANK", "0"), 1);
  EXPECT_REFUSED(ranks_with("PMI_SIZE", "2"), Error, "2 processes, but this build has no MPI");
  EXPECT_REFUSED(ranks_with("PALS_RANKID", "1"), Error, "as rank 1, but this build has no MPI");
}

}  // namespace
}  // namespace amorpha::workflow
