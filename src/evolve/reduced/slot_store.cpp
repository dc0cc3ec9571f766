#include "evolve/reduced/slot_store.hpp"

#include <algorithm>

namespace amorpha::evolve {
namespace {

/// Genomes pass through buffers of about this many words.
constexpr Index staged_words = Index{1} << 20;

}  // namespace

SlotStore::SlotStore(const Executor& exec, Index count, Index length)
    : words_(exec, {count, words_for(static_cast<int>(length))}),
      scores_(exec, {count}),
      slots_{static_cast<int>(length), words_.data(), scores_.data()} {}

void SlotStore::put(const Executor& exec, const Scorer& scorer, std::span<const Genome> genomes,
                    Index first, double* phenotype) {
  const Index size = words_.extent(1);
  const Index batch = 1 + staged_words / size;
  for (Index done = 0; done < std::ssize(genomes); done += batch) {
    const Index count = std::min(batch, std::ssize(genomes) - done);
    std::vector<Word> words(static_cast<std::size_t>(count * size));
    for (Index i = 0; i < count; ++i) {
      std::ranges::copy(genomes[done + i].words(), &words[i * size]);
      close_circle(&words[i * size], slots_.length);
    }
    upload<Word>(exec, words, slots_.words_of(first + done));
  }
  with_kernels(exec, [&](auto kernels, auto backend) {
    kernels.score_genomes(backend, scorer, slots_, first, std::ssize(genomes), phenotype);
  });
}

std::vector<Genome> SlotStore::get(const Executor& exec,
                                   const std::vector<std::int32_t>& listed) const {
  const Index size = words_.extent(1);
  const Index batch = 1 + staged_words / size;
  const Array<std::int32_t, 1> places = uploaded(exec, listed);
  std::vector<Genome> genomes;
  genomes.reserve(listed.size());
  for (Index done = 0; done < places.size(); done += batch) {
    Array<Word, 2> row(exec, {std::min(batch, places.size() - done), size});
    with_kernels(exec, [&](auto kernels, auto backend) {
      kernels.gather_genomes(backend, slots_, places.data() + done, row.extent(0), row.data());
    });
    const Array<Word, 2> words = to_host(exec, std::move(row));
    for (Index i = 0; i < words.extent(0); ++i) {
      genomes.emplace_back(std::span(&words(i, 0), static_cast<std::size_t>(size)), slots_.length);
    }
  }
  return genomes;
}

}  // namespace amorpha::evolve
