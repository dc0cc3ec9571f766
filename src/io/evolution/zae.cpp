// A gzip stream of packed little-endian values: int32 generation, height, width and backup step;
// float64 rate and 300 samples of the target; for each cell an int32 length and that many digits;
// uint64 seed and draw counts.

#include "io/evolution/zae.hpp"

#include <amorpha/core/error.hpp>
#include <amorpha/io/input_file.hpp>
#include <map>
#include <utility>

namespace amorpha::io {
namespace {

class ZaeValues {
 public:
  explicit ZaeValues(const std::filesystem::path& path) : read_(open_input(path)) {}

  template <class T>
  void fill(std::span<T> values) {
    const std::span bytes(reinterpret_cast<char*>(values.data()), values.size_bytes());
    require(read_(bytes) == bytes.size(), "it ends early");
  }

  template <class T>
  T next() {
    T value{};
    fill(std::span(&value, 1));
    return value;
  }

  /// This also reaches gzip's checksum.
  void require_end() {
    char extra = 0;
    require(read_({&extra, 1}) == 0, "it goes on after the draw counts");
  }

 private:
  ReadBytes read_;
};

}  // namespace

EvolutionCheckpoint read_zae(const std::filesystem::path& path) {
  ZaeValues values(path);
  EvolutionCheckpoint checkpoint;
  evolve::State& state = checkpoint.state;
  evolve::Parameters& parameters = state.parameters;
  state.generation = values.next<std::int32_t>();
  parameters.height = values.next<std::int32_t>();
  parameters.width = values.next<std::int32_t>();
  checkpoint.backup_step = values.next<std::int32_t>();
  parameters.mutation_rate = values.next<double>();
  parameters.model = {.rules = evolve::Rules::mini2021,
                      .gaussians = {},
                      .target = std::vector<double>(evolve::samples)};
  values.fill<double>(parameters.model.target);
  parameters = evolve::completed(parameters);

  std::map<std::vector<std::uint64_t>, std::int32_t> clones;
  for (Index cell = 0; cell < parameters.width * parameters.height; ++cell) {
    const Index size = values.next<std::int32_t>();
    if (cell == 0) parameters.genome_size = size;
    require(size > 0 && size <= evolve::max_founder_size && size == parameters.genome_size,
            "the genome of cell ", cell, " has the length ", size);
    std::string digits(static_cast<std::size_t>(size), '0');
    values.fill<char>(digits);
    evolve::Genome genome(digits);
    require(genome.size() == size, "the genome of cell ", cell, " has blanks");
    const auto [clone, is_new] = clones.try_emplace({genome.words().begin(), genome.words().end()},
                                                    static_cast<std::int32_t>(clones.size()));
    if (is_new) state.genomes.push_back(std::move(genome));
    state.cells.push_back(clone->second);
  }
  const auto seed = values.next<std::uint64_t>();
  require(std::in_range<std::uint32_t>(seed), "the seed ", seed, " has more than 32 bits");
  state.seed = static_cast<std::uint32_t>(seed);
  state.draw_counts.resize(2 * state.cells.size());
  values.fill<std::uint64_t>(state.draw_counts);
  values.require_end();
  return checkpoint;
}

}  // namespace amorpha::io
