#include "workflow/checkpoint.hpp"

#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "io/file.hpp"

namespace amorpha::workflow {
namespace {

using nlohmann::json;

constexpr int format_version = 1;
constexpr const char* format_name = "amorpha resume";

uLong checksum(uLong so_far, std::string_view bytes) {
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// JSON holds only UTF-8, and a file or type name need not be; both sides go through this.
std::string to_text(const json& value) {
  return value.dump(2, ' ', false, json::error_handler_t::replace);
}

void check_same_job(const std::filesystem::path& path, const Fingerprint& saved,
                    Fingerprint expected) {
  const std::string advice = "; run without --resume to start again";
  json::parse(to_text(expected.options)).get_to(expected.options);
  for (const auto* options : {&saved.options, &std::as_const(expected.options)}) {
    for (const auto& [flag, ignored] : *options) {
      const auto shown = [&, &name = flag](const Fingerprint& job) {
        const auto found = job.options.find(name);
        return found == job.options.end() ? "the default" : "'" + found->second + "'";
      };
      if (shown(saved) == shown(expected)) continue;
      throw FormatError(concat(path.string(),
                               ": cannot resume, as the options have changed: ", flag, " was ",
                               shown(saved), " and is now ", shown(expected), advice));
    }
  }
  if (saved.inputs != expected.inputs) {
    throw FormatError(concat(path.string(),
                             ": cannot resume, as the input has changed in size, "
                             "content or modification time",
                             advice));
  }
}

}  // namespace

std::string Fingerprint::digest() const {
  return concat(checksum(0, to_text(options)), " ", inputs);
}

std::string fingerprint_files(const std::vector<std::filesystem::path>& files) {
  // About 4 MiB are read in all, evenly spread; a smaller input is read whole.
  constexpr std::uint64_t sample_size = 4096;
  const std::uint64_t samples = std::max<std::uint64_t>(1, 1024 / files.size());
  std::string sample(sample_size, '\0');
  std::uint64_t total = 0;
  uLong sum = 0;
  for (const std::filesystem::path& path : files) {
    const io::File file = io::File::for_reading(path);
    struct stat status{};
    if (fstat(file.descriptor(), &status) != 0) io::throw_file_error(path, "read");
    const auto size = static_cast<std::uint64_t>(status.st_size);
    total += size;
    sum = checksum(sum, concat(size, " ", status.st_mtime, " "));
    for (std::uint64_t at = 0; at < size; at += std::max(sample_size, size / samples + 1)) {
      sum = checksum(sum, {sample.data(), file.read_at(at, sample)});
    }
  }
  return concat(files.size(), " files, ", total, " bytes, checksum ", sum);
}

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  json outputs = json::array();
  for (const io::OutputMark& mark : checkpoint.marks) {
    outputs.push_back({{"file_size", mark.file_size},
                       {"text_size", mark.text_size},
                       {"text_checksum", mark.text_checksum}});
  }
  json state{{"format", format_name},
             {"version", format_version},
             {"options", checkpoint.fingerprint.options},
             {"inputs", checkpoint.fingerprint.inputs},
             {"frames", checkpoint.frames},
             {"outputs", outputs}};
  io::OutputFile file(path);
  file.append({.bytes = to_text(state) + "\n"});
  file.finish(Executor::cpu(1));
  file.commit();
}

std::optional<Checkpoint> load_checkpoint(const std::filesystem::path& path,
                                          const Fingerprint& expected) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return std::nullopt;
  std::ifstream stream(path);
  if (!stream) io::throw_file_error(path, "open");
  Checkpoint checkpoint;
  try {
    const json state = json::parse(stream);
    if (state.at("format") != format_name || state.at("version") != format_version) {
      throw FormatError(concat(path.string(), ": cannot resume: the file has version ",
                               to_text(state.at("version")), ", but this amorpha reads version ",
                               format_version));
    }
    state.at("options").get_to(checkpoint.fingerprint.options);
    state.at("inputs").get_to(checkpoint.fingerprint.inputs);
    state.at("frames").get_to(checkpoint.frames);
    for (const json& mark : state.at("outputs")) {
      checkpoint.marks.push_back(
          {mark.at("file_size"), mark.at("text_size"), mark.at("text_checksum")});
    }
  } catch (const json::exception& error) {
    throw FormatError(concat(path.string(), ": cannot resume, as this file is damaged (",
                             error.what(), "); run without --resume to start again"));
  }
  check_same_job(path, checkpoint.fingerprint, expected);
  return checkpoint;
}

}  // namespace amorpha::workflow
