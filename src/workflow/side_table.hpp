#pragma once

#include <amorpha/io/table_writer.hpp>

namespace amorpha::workflow {

/// CSV or text, for a table that is not one of particles.
/// @throws InvalidArgument if it is named like a trajectory.
[[nodiscard]] io::TableFormat side_table_format(const std::filesystem::path& path);

}  // namespace amorpha::workflow
