#include "fft/columns.hpp"

#include <algorithm>

#include "fft/layout.hpp"

namespace amorpha::fft {
namespace {

/// False if the length has a factor that no stage takes.
bool choose_stages(Columns& columns) {
  int step = columns.length;
  const auto take = [&](int radix) {
    while (step % radix == 0) {
      const int runs = columns.length / step;
      step /= radix;
      columns.stages.at(columns.stage_count++) = {radix, step, runs, (1U << 31U) / step + 1};
    }
  };
  for (const int radix : {8, 4, 2}) take(radix);
  // The work for each element grows with the prime, so larger ones are left to cuFFT.
  for (int radix = 3; radix <= std::min(step, 127); radix += 2) take(radix);
  return step == 1;
}

/// False if so few columns fit in shared memory that a row of a tile has under 32 bytes.
bool choose_tile(Columns& columns, Device device) {
  const int room = gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  const int size = columns.is_single ? 8 : 16;
  const int rows = columns.length + 1;
  const int roots = columns.length + (columns.is_paired ? columns.length / 2 + 1 : 0);
  const auto bytes = [&](int width_bits) {
    return ((rows << width_bits) + roots) * size + columns.length * int{sizeof(std::uint16_t)};
  };
  int& bits = columns.width_bits;
  // Narrow tiles let several blocks share a multiprocessor, so that some compute while others wait
  // for memory. Wide ones suit the memory better.
  const auto tile_kib = [&] { return (columns.length * size << bits) >> 10; };
  bits = 8;
  while (bits > 4 && tile_kib() > 32) --bits;
  if (tile_kib() > 64) --bits;
  while (bits > 0 && bytes(bits) > room) --bits;
  if ((size << bits) < 32 || bytes(bits) > room) return false;
  // A small array is spread over more multiprocessors.
  while (bits > 3 && columns.count >> bits < 256) --bits;
  columns.threads = tile_kib() <= 48 ? 256 : 2 * bytes(bits) < room ? 512 : 1024;
  // The threads of one column must suffice for a butterfly of the largest prime.
  const int largest =
      columns.stage_count > 0 ? columns.stages.at(columns.stage_count - 1).radix : 1;
  while (largest > 7 && columns.threads >> bits < threads_for_prime(largest)) --bits;
  columns.shared_bytes = bytes(bits);
  return true;
}

}  // namespace

std::optional<Columns> columns_of(const ColumnPass& pass, const Input& from, const Output& to) {
  constexpr Index longest = 1 << 14;
  if (pass.n < 2 || pass.n > longest) return std::nullopt;
  if (with_extent(from.shape, pass.axis, to.shape[pass.axis]) != to.shape) return std::nullopt;
  const Axes order = memory_order(to);
  if (order.empty() || order.back() == pass.axis) return std::nullopt;
  const Axes read_order = memory_order(from);
  if (read_order.back() != order.back() && read_order.back() != pass.axis) return std::nullopt;

  const bool is_paired = pass.kernel != Kernel::c2c && pass.n % 2 == 0;
  Columns columns{.pass = pass,
                  .is_single = is_single(to.element),
                  .from = static_cast<const char*>(from.data),
                  .to = static_cast<char*>(to.data),
                  .from_stride = from.strides[pass.axis],
                  .to_stride = to.strides[pass.axis],
                  .from_length = static_cast<int>(from.shape[pass.axis]),
                  .is_paired = is_paired,
                  .length = static_cast<int>(is_paired ? pass.n / 2 : pass.n)};
  const std::vector<BatchAxis> across = batch_axes({pass.axis}, from, to);
  if (across.size() > columns.across.size()) return std::nullopt;
  for (std::size_t k = across.size(); k-- > 0;) {
    columns.across.at(columns.rank++) = across[k];
    columns.count *= across[k].extent;
  }
  if (!choose_stages(columns) || !choose_tile(columns, to.device)) return std::nullopt;
  return columns;
}

}  // namespace amorpha::fft
