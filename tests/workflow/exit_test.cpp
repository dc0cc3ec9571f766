#include <amorpha/io/table_writer.hpp>
#include <amorpha/io/trajectory.hpp>
#include <cstdlib>
#include <future>

#include "support.hpp"
#include "workflow/evolution/statistics_layout.hpp"

namespace amorpha::workflow {
namespace {

/// Something from each of the library's lookup tables that needs no GPU.
std::string read_lookup_tables() {
  const Executor exec = Executor::cpu(1);
  io::Trajectory data_file({AMORPHA_TEST_DATA "/../io/samples/lammps_data/full.data"});
  return concat(data_file.read(exec, 0)->parse(exec, {}).size(),
                static_cast<int>(io::table_format_of("a.xyz")), survey_gpus().why_none,
                statistics_layouts(evolve::Rules::aevol5)[0].header,
                statistics_layouts(evolve::Rules::mini2021)[0].header);
}

/// The handler is registered before the tables exist, so it would run after their destructors.
[[noreturn]] void read_tables_during_exit() {
  static auto& before = *new std::string;
  std::atexit([] {
    const std::string during = std::async(std::launch::async, read_lookup_tables).get();
    std::_Exit(during == before ? 0 : 1);
  });
  before = read_lookup_tables();
  std::exit(2);
}

TEST(ExitDeathTest, OtherThreadsMayStillBeAtWork) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, with no table built yet.
  EXPECT_EXIT(read_tables_during_exit(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace amorpha::workflow
