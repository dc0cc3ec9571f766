#include "io/evolution/trunk_file.hpp"

#include <fcntl.h>

#include <algorithm>

#include "evolve/ancestry.hpp"
#include "io/compression.hpp"
#include "io/evolution/packing.hpp"
#include "io/file.hpp"

namespace amorpha::io {
namespace {

constexpr std::string_view trunk_magic = "amorpha trunk\r\n\n";
constexpr std::size_t trunk_header_size = trunk_magic.size() + 2 * sizeof(std::uint32_t);
/// Only whole blocks are stored, so a short run needs no such file.
constexpr std::size_t trunk_block = 4096;

std::string stored_at(const File& file, std::uint64_t offset, std::uint64_t most) {
  std::string bytes(std::min(most, file.size()), '\0');
  bytes.resize(file.read_at(offset, bytes));
  return bytes;
}

}  // namespace

evolve::TrunkGap store_trunk(const std::filesystem::path& path, const evolve::State& state) {
  if (state.ancestry.gap.bytes > 0 || !evolve::has_trunk(state.ancestry)) return {};
  std::string_view trunk = state.ancestry.ancestors[evolve::trunk_index].mutations;
  trunk.remove_suffix(trunk.size() % trunk_block);
  if (trunk.empty()) return {};

  Packer header{std::string(trunk_magic)};
  header.put(state.seed, checksum_of(trunk.substr(0, trunk_block)));
  const File file(path, O_RDWR | O_CREAT);
  const std::string found = stored_at(file, 0, trunk_header_size);
  const std::string stored = stored_at(file, trunk_header_size, trunk.size());
  const bool is_of_this_run =
      header.bytes.starts_with(found) || stored.starts_with(trunk.substr(0, trunk_block));
  if (!is_of_this_run) return {};
  if (found != header.bytes) file.write_at(0, header.bytes);
  const std::size_t sound = trunk.starts_with(stored)
                                ? stored.size()
                                : std::ranges::mismatch(stored, trunk).in1 - stored.begin();
  file.write_at(trunk_header_size + sound, trunk.substr(sound));
  file.sync();  // Also of what a killed job wrote.
  return {trunk.size(), checksum_of(trunk)};
}

bool fill_gap(std::string_view trunk, evolve::Ancestry& ancestry) {
  trunk = trunk.substr(0, ancestry.gap.bytes);
  if (evolve::TrunkGap{trunk.size(), checksum_of(trunk)} != ancestry.gap) return false;
  ancestry.ancestors[evolve::trunk_index].mutations.insert(0, trunk);
  ancestry.gap = {};
  return true;
}

std::string restore_trunk(const std::filesystem::path& path, evolve::Ancestry& ancestry) {
  try {
    const File file = File::for_reading(path);
    if (fill_gap(stored_at(file, trunk_header_size, ancestry.gap.bytes), ancestry)) return {};
    return path.string() + ": the file is damaged, or is that of another run";
  } catch (const FileError& error) {
    return error.what();
  }
}

}  // namespace amorpha::io
