#pragma once

// Bytes that go between a device and a file, or the like, with no copy on the host in between.

#include <amorpha/core/view.hpp>
#include <functional>
#include <span>

namespace amorpha {

/// The bytes come in blocks of this size, but for the last.
inline constexpr Index transfer_block = Index{1} << 20;

/// Takes a block and its offset. The executor's threads call it at once.
using UseBlock = std::function<void(Index, std::span<char>)>;

/// `write` fills each block.
void write_to_device(const Executor& exec, View<char, 1> to, const UseBlock& write);

/// `read` gets each block, after the work already queued on the executor.
void read_from_device(const Executor& exec, View<char, 1> from, const UseBlock& read);

}  // namespace amorpha
