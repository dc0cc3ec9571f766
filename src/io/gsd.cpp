// The HOOMD schema on top of GSD's file layer.

#include <algorithm>
#include <cmath>

#include "core/algorithms.hpp"
#include "core/cpu_backend.hpp"
#include "io/frame_source.hpp"
#include "io/gsd_file.hpp"
#include "io/row_parser.hpp"
#include "io/text.hpp"

namespace amorpha::io {
namespace {

constexpr std::string_view particle_prefix = "particles/";
constexpr std::string_view log_prefix = "log/particles/";

/// One frame's chunks, with frame 0's in place of those it leaves out.
class HoomdFrame {
 public:
  HoomdFrame(const Executor& exec, std::shared_ptr<const GsdFile> file, std::uint64_t frame)
      : file_(std::move(file)), place_(file_->place(frame)), chunks_(file_->chunks(frame)) {
    const std::map<std::string, GsdChunk> first = file_->chunks(0);
    const auto first_count = first.find("particles/N");
    if (first_count != first.end()) chunks_.insert(*first_count);
    count_ = values<std::int64_t, 1>(exec, "particles/N", {0})[0];
    if (count_ < 0 || count_ > particles::max_particles) {
      fail("the frame has ", count_, " particles, but the limit is ", particles::max_particles);
    }
    for (const auto& [name, chunk] : first) {
      if (!is_per_particle(name) || std::cmp_equal(chunk.rows, count_))
        chunks_.emplace(name, chunk);
    }
  }

  [[nodiscard]] SourceFrame describe(const Executor& exec) const {
    SourceFrame frame{.is_centered = true};
    FrameHeader& header = frame.header;
    header.count = count_;
    header.place = place_;
    header.step = values<std::int64_t, 1>(exec, "configuration/step", {0})[0];
    const auto [lx, ly, lz, xy, xz, yz] =
        values<double, 6>(exec, "configuration/box", {1, 1, 1, 0, 0, 0});
    header.cell.vectors = {{{lx, 0, 0}, {xy * ly, ly, 0}, {xz * lz, yz * lz, lz}}};
    for (std::size_t b = 0; b < 3; ++b) {
      const particles::CellMatrix& vectors = header.cell.vectors;
      header.cell.origin[b] = -0.5 * (vectors[0][b] + vectors[1][b] + vectors[2][b]);
    }
    header.column_names = {"type", "x", "y", "z"};
    for (const Field& field : fields()) header.column_names.push_back(field.name);
    return frame;
  }

  [[nodiscard]] Snapshot parse(const Executor& exec, const ParseOptions& options) const {
    Snapshot frame;
    frame.is_planar = values<std::int64_t, 1>(exec, "configuration/dimensions", {3})[0] == 2;
    // The schema's default, every particle at the origin, is of use only for a single one.
    if (count_ > 1 && !chunks_.contains("particles/position")) fail("the frame has no positions");
    frame.positions = Array<double, 2>(exec, {count_, 3});
    read_rows(exec, "particles/position", 3, 0.0, frame.positions.data());
    const double* x = frame.positions.data();
    const Index bad =
        find_first(Cpu{exec}, 3 * count_, [=](Index k) { return !(std::abs(x[k]) < 1e150); });
    if (bad < 3 * count_) fail("the position of particle ", bad / 3, " is not finite");
    frame.types = read_types(exec);
    if (options.diameters) {
      frame.diameters = Array<double, 1>(exec, {count_});
      read_rows(exec, "particles/diameter", 1, 1.0, frame.diameters.data());
    }
    const std::vector<Field> present = fields();
    if (options.all_columns) {
      for (const Field& field : present) frame.columns.push_back(read_field(exec, field));
      return frame;
    }
    for (const std::string& name : options.columns) {
      const auto field = std::ranges::find(present, name, &Field::name);
      if (field == present.end())
        refuse_missing_column(place_, name, describe(exec).header.column_names);
      frame.columns.push_back(read_field(exec, *field));
    }
    return frame;
  }

 private:
  /// One component of a per-particle chunk.
  struct Field {
    std::string name;
    std::string chunk;
    Index component;
  };

  static bool is_per_particle(const std::string& name) {
    return name.starts_with(log_prefix) ||
           (name.starts_with(particle_prefix) && name != "particles/N" &&
            name != "particles/types" && name != "particles/type_shapes");
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw FormatError(concat(place_, ": ", parts...));
  }

  [[nodiscard]] std::vector<Field> fields() const {
    std::vector<Field> found;
    for (const auto& [name, chunk] : chunks_) {
      if (!is_per_particle(name) || name == "particles/position" || name == "particles/typeid" ||
          std::cmp_not_equal(chunk.rows, count_)) {
        continue;
      }
      if (chunk.width > max_columns - std::ssize(found)) {
        fail("there are more columns than the limit of ", max_columns);
      }
      const std::string stem =
          name.substr(name.starts_with(log_prefix) ? log_prefix.size() : particle_prefix.size());
      for (Index k = 0; k < chunk.width; ++k) {
        found.push_back({chunk.width > 1 ? concat(stem, "[", k + 1, "]") : stem, name, k});
      }
    }
    return found;
  }

  template <class T, std::size_t Count>
  [[nodiscard]] std::array<T, Count> values(const Executor& exec, const std::string& name,
                                            std::array<T, Count> result) const {
    const auto chunk = chunks_.find(name);
    if (chunk == chunks_.end()) return result;
    if (chunk->second.rows * chunk->second.width != Count)
      fail(name, " must have ", Count, " values");
    file_->read(exec, chunk->second, result.data());
    return result;
  }

  template <class T>
  void read_rows(const Executor& exec, const std::string& name, Index width, T absent,
                 T* rows) const {
    const auto found = chunks_.find(name);
    if (found == chunks_.end()) {
      std::fill_n(rows, count_ * width, absent);
      return;
    }
    const GsdChunk& chunk = found->second;
    if (std::cmp_not_equal(chunk.rows, count_) || chunk.width != width) {
      fail(name, " is ", chunk.rows, " by ", chunk.width, ", but must be ", count_, " by ", width);
    }
    file_->read(exec, chunk, rows);
  }

  template <class T>
  [[nodiscard]] Array<T, 1> read_component(const Executor& exec, const Field& field) const {
    const Index width = chunks_.at(field.chunk).width;
    Array<T, 1> all(exec, {count_ * width});
    read_rows(exec, field.chunk, width, T{}, all.data());
    if (width == 1) return all;
    Array<T, 1> component(exec, {count_});
    for (Index row = 0; row < count_; ++row) component(row) = all(row * width + field.component);
    return component;
  }

  [[nodiscard]] Column read_field(const Executor& exec, const Field& field) const {
    if (chunks_.at(field.chunk).is_real()) return {field.name, read_component<double>(exec, field)};
    return {field.name, read_component<std::int64_t>(exec, field)};
  }

  [[nodiscard]] Labels read_types(const Executor& exec) const {
    Labels types{.codes = Array<std::int32_t, 1>(exec, {count_}), .names = {}};
    read_rows(exec, "particles/typeid", 1, 0, types.codes.data());
    const auto found = chunks_.find("particles/types");
    if (found == chunks_.end()) {
      types.names = {"A"};
    } else {
      const GsdChunk& chunk = found->second;
      std::vector<std::int32_t> letters(chunk.rows * chunk.width);
      file_->read(exec, chunk, letters.data());
      for (auto row = letters.begin(); row != letters.end(); row += chunk.width) {
        types.names.emplace_back(row, std::find(row, row + chunk.width, 0));
      }
    }
    const std::int32_t* codes = types.codes.data();
    const Index named = std::ssize(types.names);
    const Index bad =
        find_first(Cpu{exec}, count_, [=](Index k) { return codes[k] < 0 || codes[k] >= named; });
    if (bad < count_ && found != chunks_.end()) {
      fail("particle ", bad, " has type ", codes[bad], ", but only ", named, " types are named");
    }
    if (bad < count_) types.names.clear();  // Type ids without names stay numbers.
    return types;
  }

  std::shared_ptr<const GsdFile> file_;
  std::string place_;
  std::map<std::string, GsdChunk> chunks_;
  Index count_ = 0;
};

class GsdSource final : public FrameSource {
 public:
  explicit GsdSource(const std::filesystem::path& path) : file_(std::make_shared<GsdFile>(path)) {
    if (file_->schema() == "hoomd") return;
    throw FormatError(
        concat(path.string(), ": the GSD schema is ", excerpt(file_->schema()), ", not 'hoomd'"));
  }

  std::optional<SourceFrame> next(const Executor& exec, bool /*keep_rows*/) override {
    if (frame_ >= file_->frames()) return std::nullopt;
    HoomdFrame chunks(exec, file_, frame_);
    SourceFrame frame = chunks.describe(exec);
    frame.parser = [chunks = std::move(chunks)](const Executor& threads,
                                                const ParseOptions& options) {
      return chunks.parse(threads, options);
    };
    ++frame_;
    return frame;
  }

  [[nodiscard]] Place place() const override { return {.offset = frame_}; }
  void seek(Place place) override { frame_ = place.offset; }
  [[nodiscard]] std::uint64_t file_offset() const override {
    return file_->size() / std::max<std::uint64_t>(file_->frames(), 1) * frame_;
  }

 private:
  std::shared_ptr<const GsdFile> file_;
  std::uint64_t frame_ = 0;
};

}  // namespace

bool is_gsd(const std::filesystem::path& path) { return GsdFile::has_magic(path); }

std::unique_ptr<FrameSource> open_gsd(const std::filesystem::path& path) {
  return std::make_unique<GsdSource>(path);
}

}  // namespace amorpha::io
