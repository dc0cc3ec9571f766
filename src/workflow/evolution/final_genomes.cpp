#include "workflow/evolution/final_genomes.hpp"

#include <algorithm>
#include <amorpha/io/evolution_fasta.hpp>
#include <ranges>

#include "io/evolution/genome_output.hpp"
#include "io/line_reader.hpp"
#include "workflow/evolution/resume.hpp"

namespace amorpha::workflow {
namespace {

/// The file may have either layout, since titles and line breaks are passed over.
bool holds_generation(const std::filesystem::path& file, const std::vector<RunFolder>& folders,
                      Index generation) {
  io::LineReader lines(file);
  for (const RunFolder& folder : folders) {
    const evolve::State state = io::read_checkpoint(folder.checkpoint(generation)).state;
    for (const std::int32_t clone : state.cells) {
      const std::string digits = state.genomes[clone].digits();
      for (std::string_view rest = digits; !rest.empty();) {
        const std::optional<std::string_view> line = lines.next_filled_line();
        if (line && line->starts_with('>')) continue;
        if (!line || !rest.starts_with(*line)) return false;
        rest.remove_prefix(line->size());
      }
    }
  }
  return !lines.next_filled_line();
}

}  // namespace

void write_genomes(const Executor& exec, const std::vector<RunFolder>& folders, Index generation,
                   io::OutputFile& file, bool as_fasta) {
  Index number = 0;
  for (std::span left(folders); !left.empty();) {
    const std::span batch = left.first(std::min<std::size_t>(left.size(), exec.threads()));
    left = left.subspan(batch.size());
    for (const io::EvolutionCheckpoint& saved : load_generation(exec, batch, generation)) {
      if (as_fasta) {
        io::append_fasta(exec, file, saved.state, number++, folders.size() == 1);
      } else {
        io::append_genome_lines(exec, file, saved.state, [](Index) { return ""; });
      }
    }
  }
  file.finish(exec);
  file.commit();
}

bool holds_genomes_of(const std::filesystem::path& file, const std::vector<RunFolder>& folders) {
  if (!std::filesystem::is_regular_file(file) || io::OutputFile::partial_path(file).empty())
    return false;
  const auto saved = folders.front().checkpoints();
  return std::ranges::any_of(std::views::reverse(saved), [&](const auto& entry) {
    try {
      return holds_generation(file, folders, entry.first);
    } catch (const Error&) {
      return false;  // A checkpoint is damaged or absent, or the file is not text.
    }
  });
}

}  // namespace amorpha::workflow
