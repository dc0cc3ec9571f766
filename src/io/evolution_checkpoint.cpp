#include <zlib.h>
#include <zstd.h>

#include <amorpha/io/evolution_checkpoint.hpp>
#include <amorpha/io/output_file.hpp>
#include <bit>
#include <cctype>
#include <cstring>
#include <map>

#include "core/cpu_backend.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "io/zae.hpp"

namespace amorpha::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view checkpoint_magic = "amorpha evolve\r\n";
constexpr std::uint32_t checkpoint_version = 1;
constexpr std::size_t section_tag_size = 4;

std::uint32_t checksum_of(std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

/// A list is its number of items, then the items.
struct Packer {
  std::string bytes;

  template <class... Values>
  Packer& put(const Values&... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
    return *this;
  }

  template <class List>
  Packer& put_list(const List& list) {
    put(std::uint64_t{list.size()});
    bytes.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(list[0]));
    return *this;
  }

  void put_section(std::string_view tag, const Packer& content) {
    bytes += tag;
    put_list(content.bytes);
  }
};

struct Unpacker {
  std::string_view rest;

  std::string_view take_bytes(std::uint64_t count, std::size_t each = 1) {
    require(count <= rest.size() / each, "a section ends early");
    const std::string_view taken = rest.substr(0, count * each);
    rest.remove_prefix(taken.size());
    return taken;
  }

  template <class T>
  T take() {
    T value;
    std::memcpy(&value, take_bytes(sizeof(T)).data(), sizeof(T));
    return value;
  }

  std::string_view take_text() { return take_bytes(take<std::uint64_t>()); }

  template <class T>
  std::vector<T> take_list() {
    const std::string_view bytes = take_bytes(take<std::uint64_t>(), sizeof(T));
    std::vector<T> list(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(list.data()), bytes.size());
    return list;
  }
};

/// Genomes are most of a checkpoint, so threads pack and compress them in frames of their own.
std::string compressed_sections(const Executor& exec, const EvolutionCheckpoint& checkpoint) {
  const evolve::State& state = checkpoint.state;
  const evolve::Parameters& run = state.parameters;
  const evolve::Model model = evolve::completed(run.model);
  Packer body;
  body.put_section("MODL", Packer{}
                               .put_list(evolve::name_of(model.rules))
                               .put(*model.w_max, *model.k)
                               .put_list(model.gaussians)
                               .put_list(model.target));
  body.put_section("GRID", Packer{}.put(run.width, run.height, run.genome_size, run.mutation_rate));
  body.put_section("TIME", Packer{}.put(state.generation, checkpoint.backup_step));
  body.put_section("DRAW", Packer{}.put(state.seed).put_list(state.draw_counts));
  body.put_section("CELL", Packer{}.put_list(state.cells));
  std::uint64_t genome_bytes = 0;
  for (const evolve::Genome& genome : state.genomes) {
    genome_bytes += 2 * sizeof(Index) + genome.words().size_bytes();
  }
  body.bytes += "GENO";
  body.put(genome_bytes);

  constexpr Index frame_bits = Index{1} << 24;
  const Index each = 1 + frame_bits / run.genome_size;
  std::vector<std::string> frames(2 + state.genomes.size() / each);
  for_each_chunk(Cpu{exec}, std::ssize(frames), 1, [&](Index frame, Index) {
    Packer packer = frame == 0 ? std::move(body) : Packer{};
    const Index end = std::min(frame * each, std::ssize(state.genomes));
    for (Index i = std::max(frame - 1, Index{0}) * each; i < end; ++i) {
      packer.put(state.genomes[i].size()).put_list(state.genomes[i].words());
    }
    frames[frame] = make_chunk(std::move(packer.bytes), Compression::zstd).bytes;
  });
  return joined(frames, "");
}

std::string decompressed_sections(std::string_view frames) {
  std::string body;
  while (!frames.empty()) {
    const std::size_t taken = ZSTD_findFrameCompressedSize(frames.data(), frames.size());
    const auto size = ZSTD_getFrameContentSize(frames.data(), frames.size());
    // A zstd block takes at least 4 bytes, and holds at most 2¹⁷.
    require(ZSTD_isError(taken) == 0 && size >> 15U <= taken,
            "its content is not zstd frames of known size");
    body.resize(body.size() + size);
    require(ZSTD_decompress(&body[body.size() - size], size, frames.data(), taken) == size,
            "its content cannot be decompressed");
    frames.remove_prefix(taken);
  }
  return body;
}

[[noreturn]] void refuse_as_newer(const std::filesystem::path& path, std::string_view feature) {
  throw FormatError(
      concat(path.string(), ": the checkpoint has ", feature, ", which needs a newer amorpha"));
}

EvolutionCheckpoint unpacked_sections(const std::filesystem::path& path, Unpacker body) {
  std::map<std::string_view, Unpacker> sections;
  while (!body.rest.empty()) {
    const std::string_view tag = body.take_bytes(section_tag_size);
    sections[tag] = {body.take_text()};
  }
  const auto section = [&](std::string_view tag) {
    auto found = sections.extract(tag);
    require(!found.empty(), "there is no section ", tag);
    return found.mapped();
  };
  Unpacker model = section("MODL");
  Unpacker grid = section("GRID");
  Unpacker time = section("TIME");
  Unpacker draws = section("DRAW");
  Unpacker cells = section("CELL");
  Unpacker genomes = section("GENO");
  for (const auto& [tag, content] : sections) {
    const bool is_optional = std::islower(static_cast<unsigned char>(tag.front())) != 0;
    if (!is_optional) refuse_as_newer(path, "the section " + excerpt(tag));
  }

  // Braces evaluate in order.
  EvolutionCheckpoint checkpoint{
      {.parameters = {{evolve::rules_named(model.take_text()), model.take<double>(),
                       model.take<double>(), model.take_list<evolve::Gaussian>(),
                       model.take_list<double>()},
                      grid.take<Index>(),
                      grid.take<Index>(),
                      grid.take<Index>(),
                      grid.take<double>()},
       .seed = draws.take<std::uint32_t>(),
       .generation = time.take<Index>(),
       .genomes = {},
       .cells = cells.take_list<std::int32_t>(),
       .draw_counts = draws.take_list<std::uint64_t>()},
      time.take<Index>()};
  while (!genomes.rest.empty()) {
    const auto size = genomes.take<Index>();
    checkpoint.state.genomes.emplace_back(genomes.take_list<std::uint64_t>(), size);
  }
  return checkpoint;
}

EvolutionCheckpoint read_own_checkpoint(const std::filesystem::path& path) {
  const File file = File::for_reading(path);
  std::string bytes(checkpoint_magic.size(), '\0');
  require(file.read_at(0, bytes) == bytes.size() && bytes == checkpoint_magic,
          "it does not start as one does");
  bytes.resize(file.size());
  constexpr std::size_t word = sizeof(std::uint32_t);
  require(
      file.read_at(0, bytes) == bytes.size() && bytes.size() > checkpoint_magic.size() + 2 * word,
      "it ends early");
  Unpacker whole{bytes};
  Unpacker summed{whole.take_bytes(bytes.size() - word)};
  require(checksum_of(summed.rest) == whole.take<std::uint32_t>(), "the checksum is wrong");
  summed.take_bytes(checkpoint_magic.size());
  const auto version = summed.take<std::uint32_t>();
  if (version > checkpoint_version) refuse_as_newer(path, concat("version ", version));
  return unpacked_sections(path, {decompressed_sections(summed.rest)});
}

void validate_checkpoint(const EvolutionCheckpoint& checkpoint) {
  evolve::validate(checkpoint.state);
  require(checkpoint.backup_step >= 0, "the backup step is ", checkpoint.backup_step,
          ", but must not be negative");
}

bool is_zae(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".zae";
}

}  // namespace

void write_checkpoint(const Executor& exec, const std::filesystem::path& path,
                      const EvolutionCheckpoint& checkpoint) {
  validate_checkpoint(checkpoint);
  require(compression_of(path) == Compression::none && !is_zae(path), path.string(),
          ": a checkpoint has a format of its own; end its name in .ckpt");
  Packer whole{std::string(checkpoint_magic)};
  whole.put(checkpoint_version);
  whole.bytes += compressed_sections(exec.host(), checkpoint);
  whole.put(checksum_of(whole.bytes));
  OutputFile file(path);
  file.append(make_chunk(std::move(whole.bytes), Compression::none));
  file.finish(exec.host());
  file.commit();
}

EvolutionCheckpoint read_checkpoint(const std::filesystem::path& path) {
  try {
    EvolutionCheckpoint checkpoint = is_zae(path) ? read_zae(path) : read_own_checkpoint(path);
    validate_checkpoint(checkpoint);
    return checkpoint;
  } catch (const InvalidArgument& fault) {
    throw FormatError(
        concat(path.string(), ": the file is damaged, or is not a checkpoint of ",
               is_zae(path) ? "mini2021 (those of mini2018 hold no seed)" : "amorpha evolve", ": ",
               fault.what()));
  }
}

}  // namespace amorpha::io
