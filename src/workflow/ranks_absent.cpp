// Ranks in a build without MPI, where there is only ever one.

#include <amorpha/core/error.hpp>
#include <amorpha/workflow/ranks.hpp>

#include "workflow/launcher.hpp"

namespace amorpha::workflow {
namespace {

constexpr const char* alone = "there is no other rank";

}  // namespace

Ranks Ranks::from_launcher() {
  const Launch launch = find_launch();
  if (!launch.has_others()) return {};
  throw Error(
      concat(launch.describe(),
             ", but this build has no MPI, so each would write the whole output; build it "
             "with MPI (see docs/install.md), or pass --no-mpi if each has a job of its own"));
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): they match ranks_mpi.cpp.
void Ranks::send(const Executor&, int, std::span<const std::string_view>) const {
  throw Error(alone);
}
std::string Ranks::receive(const Executor&, int) const { throw Error(alone); }
void Ranks::report_failure(const std::exception&) const { throw Error(alone); }
void Ranks::finish(int) const {}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace amorpha::workflow
