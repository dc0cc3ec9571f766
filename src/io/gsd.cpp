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

/// A per-particle chunk of the schema, which writers leave out while it has its default.
struct StandardChunk {
  const char* name;
  Index width;
  bool is_real = true;
  int first_default = 0;  ///< Other components default to 0.
};

constexpr std::array standard_chunks{StandardChunk{"particles/angmom", 4},
                                     StandardChunk{"particles/body", 1, false, -1},
                                     StandardChunk{"particles/charge", 1},
                                     StandardChunk{"particles/diameter", 1, true, 1},
                                     StandardChunk{"particles/image", 3, false},
                                     StandardChunk{"particles/mass", 1, true, 1},
                                     StandardChunk{"particles/moment_inertia", 3},
                                     StandardChunk{"particles/orientation", 4, true, 1},
                                     StandardChunk{"particles/velocity", 3}};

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
      if (!is_per_particle(name) || std::cmp_equal(chunk.rows, count_)) {
        chunks_.emplace(name, chunk);
      }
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
    check_shape("particles/position", 3);  // Before allocating: the file's size now bounds N.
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
    for (Index row = 0; row < frame.diameters.size(); ++row) {
      const double diameter = frame.diameters(row);
      if (diameter > 0.0 && std::isfinite(diameter)) continue;
      fail("the diameter of particle ", row, " is ", diameter, ", but must be positive");
    }
    const std::vector<Field> present = fields();
    std::vector<Field> wanted;
    for (const std::string& name : options.columns) {
      const auto field = std::ranges::find(present, name, &Field::name);
      if (field == present.end()) {
        refuse_missing_column(place_, name, describe(exec).header.column_names);
      }
      wanted.push_back(*field);
    }
    LastChunk<double> reals;
    LastChunk<std::int64_t> integers;
    for (const Field& field : options.all_columns ? present : wanted) {
      frame.columns.push_back(field.is_real ? read_field(exec, field, reals)
                                            : read_field(exec, field, integers));
    }
    return frame;
  }

 private:
  /// One component of a per-particle chunk.
  struct Field {
    std::string name;
    std::string chunk;
    Index component;
    Index width;
    bool is_real;
    int absent;  ///< The value if the frame lacks the chunk.
  };

  /// A chunk is read once for all its components.
  template <class T>
  struct LastChunk {
    std::string name;
    Array<T, 1> values;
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
    const auto add = [&](const std::string& name, Index width, bool is_real, int first_default) {
      if (width > max_columns - std::ssize(found)) {
        fail("there are more columns than the limit of ", max_columns);
      }
      const std::string stem =
          name.substr(name.starts_with(log_prefix) ? log_prefix.size() : particle_prefix.size());
      for (Index k = 0; k < width; ++k) {
        found.push_back({width > 1 ? concat(stem, "[", k + 1, "]") : stem, name, k, width, is_real,
                         k == 0 ? first_default : 0});
      }
    };
    for (const auto& [name, chunk] : chunks_) {
      if (is_per_particle(name) && name != "particles/position" && name != "particles/typeid" &&
          std::cmp_equal(chunk.rows, count_)) {
        add(name, chunk.width, chunk.is_real(), 0);
      }
    }
    // What one frame stores is a column of every frame.
    for (const StandardChunk& chunk : standard_chunks) {
      if (!chunks_.contains(chunk.name) && file_->has_name(chunk.name)) {
        add(chunk.name, chunk.width, chunk.is_real, chunk.first_default);
      }
    }
    return found;
  }

  template <class T, std::size_t Count>
  [[nodiscard]] std::array<T, Count> values(const Executor& exec, const std::string& name,
                                            std::array<T, Count> result) const {
    const auto chunk = chunks_.find(name);
    if (chunk == chunks_.end()) return result;
    if (chunk->second.rows * chunk->second.width != Count) {
      fail(name, " must have ", Count, " values");
    }
    file_->read(exec, chunk->second, result.data());
    return result;
  }

  void check_shape(const std::string& name, Index width) const {
    const auto found = chunks_.find(name);
    if (found == chunks_.end()) return;
    const GsdChunk& chunk = found->second;
    if (std::cmp_not_equal(chunk.rows, count_) || chunk.width != width) {
      fail(name, " is ", chunk.rows, " by ", chunk.width, ", but must be ", count_, " by ", width);
    }
  }

  template <class T>
  void read_rows(const Executor& exec, const std::string& name, Index width, T absent,
                 T* rows) const {
    check_shape(name, width);
    if (const auto found = chunks_.find(name); found != chunks_.end()) {
      file_->read(exec, found->second, rows);
    } else {
      std::fill_n(rows, count_ * width, absent);
    }
  }

  template <class T>
  [[nodiscard]] Column read_field(const Executor& exec, const Field& field,
                                  LastChunk<T>& last) const {
    Array<T, 1> column(exec, {count_});
    if (field.width == 1 || !chunks_.contains(field.chunk)) {
      read_rows(exec, field.chunk, 1, static_cast<T>(field.absent), column.data());
      return {field.name, std::move(column)};
    }
    if (last.name != field.chunk) {
      last = {field.chunk, Array<T, 1>(exec, {count_ * field.width})};
      read_rows(exec, field.chunk, field.width, T{}, last.values.data());
    }
    for (Index row = 0; row < count_; ++row) {
      column(row) = last.values(row * field.width + field.component);
    }
    return {field.name, std::move(column)};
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
