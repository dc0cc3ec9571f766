#pragma once

#include <amorpha/io/evolution_checkpoint.hpp>

namespace amorpha::io {

/// A checkpoint of the original mini2021 program.
/// @throws InvalidArgument for content that cannot be one.
[[nodiscard]] EvolutionCheckpoint read_zae(const std::filesystem::path& path);

}  // namespace amorpha::io
