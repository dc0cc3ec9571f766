#pragma once

// The two sections that only a checkpoint of aevol5 has.

#include <amorpha/evolve/state.hpp>

#include "io/evolution/packing.hpp"

namespace amorpha::io {

/// The rest of the model, the StandardOptions and the drift.
[[nodiscard]] Packer packed_standard(const evolve::State& state);
void unpack_standard(Unpacker section, evolve::State& state);

[[nodiscard]] Packer packed_tree(const evolve::Ancestry& ancestry);
[[nodiscard]] evolve::Ancestry unpacked_tree(Unpacker section);

}  // namespace amorpha::io
