#pragma once

// What follows from a strain job's options alone.

#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/strain_job.hpp>
#include <map>
#include <string>
#include <vector>

#include "workflow/side_table.hpp"

namespace amorpha::workflow {

/// @throws UsageError
void validate(const StrainJob& job);

[[nodiscard]] bool has_cutoff(const StrainJob& job);

enum class Product : std::uint8_t { particles, summary, profile };

struct OutputSpec {
  Product product;
  std::filesystem::path path;
  io::TableFormat format;
};

[[nodiscard]] std::vector<OutputSpec> outputs_of(const StrainJob& job);

/// The types that the job's cutoffs name, each once. A type's place here is its code in
/// kernel_options(), and the same in every frame.
[[nodiscard]] std::vector<std::string> cutoff_types(const StrainJob& job);
[[nodiscard]] particles::StrainOptions kernel_options(const StrainJob& job);

/// One line on how D²min is defined in this job.
[[nodiscard]] std::string describe_convention(const StrainJob& job);

/// See Fingerprint::options.
[[nodiscard]] std::map<std::string, std::string> options_by_flag(const StrainJob& job);

}  // namespace amorpha::workflow
