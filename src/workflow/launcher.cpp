#include "workflow/launcher.hpp"

#include <amorpha/core/error.hpp>
#include <cstdlib>
#include <string_view>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

std::optional<int> number_in_variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::optional<int>(io::parse_integer(text)) : std::nullopt;
}

bool is_pmix_from_srun() {
  const char* job = std::getenv("PMIX_NAMESPACE");
  return job != nullptr && std::string_view(job).starts_with("slurm.pmix.");
}

}  // namespace

std::string Launch::describe() const {
  return size ? concat("a launcher started ", *size, " processes")
              : concat("a launcher started this process as rank ", rank.value_or(0));
}

// A launcher that runs inside a Slurm step inherits the step's variables, so those come late.
Launch find_launch() {
  // Open MPI's, and PMI's: MPICH, Intel MPI, MVAPICH, Flux, and PALS with Cray's MPICH.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const auto size = number_in_variable(name)) return {.size = size, .rank = {}};
  }
  // PMIx, and PMI where the size must be asked of the launcher.
  for (const char* name : {"PMIX_RANK", "PMI_RANK", "PMI_ID"}) {
    const auto rank = number_in_variable(name);
    if (rank && !is_pmix_from_srun()) return {.size = {}, .rank = rank};
  }
  return {.size = number_in_variable("SLURM_STEP_NUM_TASKS"),
          .rank = number_in_variable("PALS_RANKID")};
}

}  // namespace amorpha::workflow
