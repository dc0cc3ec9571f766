#include "workflow/runner/recovery.hpp"

#include <amorpha/core/spelling.hpp>

#include "io/compression.hpp"
#include "io/text.hpp"
#include "workflow/frames/pairs.hpp"

namespace amorpha::workflow {
namespace {

/// A CRC-32 of all that a frame holds.
class FrameChecksum {
 public:
  void add(const io::Snapshot& frame) {
    const io::FrameHeader& header = frame.header;
    add_text(concat(header.index, " ", header.step.value_or(-1), " ", frame.size(), " ",
                    io::joined(header.column_names, " ")));
    const double time = header.time.value_or(0.0);
    add_values(&time, 1);
    for (const particles::Cell& cell : {header.cell, header.unflipped}) {
      add_values(cell.vectors.data(), 3);
      add_values(cell.origin.data(), 3);
      add_values(cell.periodic.data(), 3);
    }
    add(frame.positions);
    add(frame.ids);
    add(frame.images);
    add(frame.types);
    for (const auto& column : frame.columns) {
      std::visit([&](const auto& values) { add(values); }, column.values);
    }
  }

  [[nodiscard]] std::uint32_t value() const { return value_; }

 private:
  template <class T, int Rank>
  void add(const Array<T, Rank>& array) {
    add_values(array.data(), array.size());
  }
  void add(const io::Labels& labels) {
    add(labels.codes);
    add_text(io::joined(labels.names, " "));
  }
  template <class T>
  void add_values(const T* values, Index count) {
    add_text({reinterpret_cast<const char*>(values), static_cast<std::size_t>(count) * sizeof(T)});
  }
  void add_text(std::string_view bytes) {
    if (!bytes.empty()) value_ = io::checksum_of(bytes, value_);  // Null would reset zlib's sum.
  }

  std::uint32_t value_ = 0;
};

}  // namespace

bool is_passing(const std::exception& error) {
  return dynamic_cast<const Error*>(&error) == nullptr ||
         dynamic_cast<const Interrupted*>(&error) != nullptr ||
         dynamic_cast<const FileError*>(&error) != nullptr ||
         dynamic_cast<const OutOfMemory*>(&error) != nullptr ||
         dynamic_cast<const DeviceError*>(&error) != nullptr;
}

Recovery::Recovery(const Executor& exec, const io::Source& source, const Reading& reading,
                   std::vector<std::filesystem::path> files)
    : exec_(exec),
      source_(source),
      reading_(reading),
      files_(std::move(files)),
      fingerprint_(fingerprint_files(files_)) {}

std::optional<Recovery::Sources> Recovery::read_sources(Index frames) const {
  FramePairs pairs(exec_, source_, reading_, {});
  const Index first = pairs.first().current->header().index;
  FrameChecksum checksum;
  FramePair last;
  for (Index number = 0; number < frames; ++number) {
    const std::optional<FramePair> pair = pairs.read(exec_, number);
    if (!pair) return std::nullopt;
    const auto add = [&](LazySnapshot& frame) {
      checksum.add(frame.parsed(exec_, reading_.types,
                                {.dimension = reading_.dimension, .all_columns = true}));
    };
    if (pair->reference && (number == 0 || reading_.lag > 0)) add(*pair->reference);
    add(*pair->current);
    last = *pair;
  }
  const Index step = reading_.frames.step;
  const Index stop = last.current->header().index + (step > 0 ? 1 : -1);
  return Sources{.checksum = checksum.value(),
                 .slice = concat(first, ":", stop < 0 ? "" : concat(stop),
                                 step == 1 ? "" : concat(":", step))};
}

SourcesChecksum Recovery::sources_checksum() const {
  return [this](Index frames) {
    const std::optional<Sources> sources = read_sources(frames);
    return sources ? std::optional(sources->checksum) : std::nullopt;
  };
}

std::string Recovery::allow_mending(OutputSet& outputs, Index kept) const {
  try {
    const std::optional<Sources> sources = read_sources(kept);
    // A changed input would show what it holds now, and not what the kept frames came from.
    if (sources && fingerprint_files(files_) == fingerprint_) {
      outputs.record_sources(sources->checksum);
      return concat("mend the input and add ", switched_on("resume"), " to continue it, or add ",
                    switched_on("resume"), worded(" ", ", "), spelled("frames", sources->slice),
                    " to end the output there");
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error is reported.
  }
  return concat("it can be read in the .partial files, and ", switched_on("resume"),
                " continues it from the input as it was");
}

void Recovery::keep_work_on_failure(OutputSet& outputs, const Reporter& reporter,
                                    const std::function<void()>& write) const {
  try {
    write();
  } catch (const std::exception& error) {
    const Index kept = outputs.keep_for_resume();
    // Frames that a program supplied may not be had again.
    if ((!is_passing(error) || source_.supply) && outputs.keep_without_checkpoint()) {
      reporter.warn("the frames before the error are kept in the .partial files");
    }
    if (kept == 0) throw;
    const std::string frames = counted(kept, "frame");
    if (!is_passing(error)) reporter.note("stopping; reading the first " + frames + " once more");
    reporter.warn(concat("the work so far (", frames, ") is kept; ",
                         is_passing(error)
                             ? concat("add ", switched_on("resume"), " to continue it")
                             : allow_mending(outputs, kept)));
    throw;
  }
}

}  // namespace amorpha::workflow
