#include "sparse/assembly_direct.hpp"

#include <span>

#include "sparse/buckets.hpp"

namespace amorpha::sparse {
namespace {

enum class Order : std::uint8_t {
  scattered,
  few_rows_at_a_time,  ///< As from a mesh. Each row can then be a bucket.
  in_runs,             ///< The same, and about four or more triplets in turn share a row.
};

Order sampled_order(const Coordinates& coordinates) {
  constexpr Index samples = 16;
  constexpr Index sample_size = 512;
  const Index n = coordinates.rows.size();
  if (n < samples * sample_size || n < 4 * coordinates.shape.rows) return Order::scattered;
  Index runs = 0;
  Index distinct = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    std::array<Index, sample_size> rows;
    coordinates.rows.read_indices(sample * n / samples, sample_size, rows.data());
    const std::span heads(rows.begin(), std::ranges::unique(rows).begin());
    runs += std::ssize(heads);
    std::ranges::sort(heads);
    distinct += std::ranges::unique(heads).begin() - heads.begin();
  }
  if (7 * runs <= 2 * samples * sample_size) return Order::in_runs;
  return 4 * distinct <= samples * sample_size ? Order::few_rows_at_a_time : Order::scattered;
}

template <class T>
std::optional<Assembled> assemble_as(Cpu backend, const Coordinates& coordinates,
                                     const Numbers& values) {
  if (auto assembled = copy_sorted<T>(backend, coordinates, values)) return assembled;
  const Order order = sampled_order(coordinates);
  if (order == Order::in_runs) {
    if (auto assembled = sum_by_runs<T>(backend, coordinates, values)) return assembled;
  }
  const int shift = order == Order::scattered ? bucket_shift(coordinates) : 0;
  return sum_in_buckets<T>(backend, coordinates, values, shift);
}

}  // namespace

std::optional<Assembled> assemble_directly(Cpu backend, const Coordinates& coordinates,
                                           const Numbers& values) {
  if (coordinates.rows.size() == 0 || coordinates.shape.rows == 0) return std::nullopt;
  return values.type() == NumberType::float32 ? assemble_as<float>(backend, coordinates, values)
                                              : assemble_as<double>(backend, coordinates, values);
}

}  // namespace amorpha::sparse
