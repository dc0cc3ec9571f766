// The HOOMD schema on top of GSD's file layer.

#include <algorithm>
#include <cmath>
#include <sstream>

#include "io/column_groups.hpp"
#include "io/frame_arrays.hpp"
#include "io/text.hpp"
#include "io/trajectory/formats/gsd_file.hpp"
#include "io/trajectory/formats/registry.hpp"
#include "io/trajectory/formats/text_format.hpp"
#include "io/trajectory/row_parser.hpp"
#include "particles/identity.hpp"
#include "particles/lattice.hpp"

namespace amorpha::io {
namespace {

constexpr std::string_view particle_prefix = "particles/";
constexpr std::string_view log_prefix = "log/particles/";
/// The schema has no ids, open axes or origin, so amorpha's own files log them.
constexpr const char* logged_ids = "log/particles/id";
constexpr const char* logged_periodic = "log/periodic";
constexpr const char* logged_center = "log/center";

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
  HoomdFrame(const Executor& exec, std::shared_ptr<const GsdFile> file, std::uint64_t frame,
             Supplement supplement)
      : file_(std::move(file)),
        supplement_(std::move(supplement)),
        place_(file_->place(frame)),
        chunks_(file_->chunks(frame)) {
    if (file_->is_own()) read_own_names(exec);
    if (file_->is_own() && !is_data() && chunks_.contains("log/frame"))
      number_ = static_cast<int>(values<std::int64_t, 1>(exec, "log/frame", {})[0]);
    // HOOMD-blue by default writes the images only once, and they are stale in later frames.
    has_images_ = chunks_.contains("particles/image") ||
                  (frame == 0 && !file_->is_own() && file_->has_name("particles/image"));
    // Each of amorpha's frames is whole.
    const std::map<std::string, GsdChunk> first = file_->is_own() ? chunks_ : file_->chunks(0);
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
    SourceFrame frame{.is_centered = !file_->is_own()};
    FrameHeader& header = frame.header;
    header.count = count_;
    header.place = place_;
    header.step = values<std::int64_t, 1>(exec, "configuration/step", {0})[0];
    const auto [lx, ly, lz, xy, xz, yz] =
        values<double, 6>(exec, "configuration/box", {1, 1, 1, 0, 0, 0});
    header.cell.vectors = {{{lx, 0, 0}, {xy * ly, ly, 0}, {xz * lz, yz * lz, lz}}};
    particles::center_on_origin(header.cell);
    if (file_->is_own()) read_logged(exec, header);
    header.column_names = {"type", "x", "y", "z"};
    if (has_ids()) header.column_names.insert(header.column_names.begin(), "id");
    for (const Field& field : fields()) header.column_names.push_back(field.name);
    return frame;
  }

  [[nodiscard]] Snapshot parse(const Executor& exec, const ParseOptions& options) const {
    Snapshot frame;
    frame.is_planar = values<std::int64_t, 1>(exec, "configuration/dimensions", {3})[0] == 2;
    const char* positions = is_data() ? gsd_chunks::position : "particles/position";
    // The schema's default, every particle at the origin, is of use only for a single one.
    if (count_ > 1 && !chunks_.contains(positions)) fail("the frame has no positions");
    check_shape(positions, 3);  // Before allocating: the file's size now bounds N.
    frame.positions = Array<double, 2>(exec, {count_, 3});
    if (const auto bad = read_rows(exec, positions, 3, 0.0, frame.positions.data(), -largest_length,
                                   largest_length)) {
      fail("the position of particle ", *bad, " is not finite");
    }
    if (is_data()) {
      if (options.images) read_unwrapping(exec, frame);
    } else if (file_->is_own()) {
      const auto center = values<double, 3>(exec, logged_center, {});
      if (!std::ranges::all_of(center, [](double x) { return std::abs(x) < largest_length; }))
        fail(logged_center, " is not finite");
      for (Index k = 0; k < 3 * count_; ++k) frame.positions.data()[k] += center[k % 3];
    }
    frame.types = read_types(exec);
    frame.has_fixed_rows = true;
    if (has_ids()) read_ids(exec, frame);
    if (options.images && has_images_) {
      frame.images = Array<std::int32_t, 2>(exec, {count_, 3});
      constexpr std::int32_t most = 1'000'000'000;
      if (const auto bad =
              read_rows(exec, "particles/image", 3, 0, frame.images.data(), -most, most)) {
        fail("the image of particle ", *bad, " is over ", most, " cells away");
      }
    }
    if (options.diameters) {
      frame.diameters = Array<double, 1>(exec, {count_});
      if (const auto bad = read_rows(exec, "particles/diameter", 1, 1.0, frame.diameters.data(),
                                     1 / largest_length, largest_length)) {
        fail("the diameter of particle ", *bad, " is ", frame.diameters(*bad),
             ", but must be positive");
      }
    }
    const std::vector<Field> present = fields();
    std::map<std::string_view, const Field*> by_name;
    for (const Field& field : present) by_name.emplace(field.name, &field);
    std::vector<Field> wanted;
    for (const std::string& name : options.columns) {
      const auto field = by_name.find(name);
      if (field == by_name.end()) {
        refuse_missing_column(place_, name, describe(exec).header.column_names);
      }
      wanted.push_back(*field->second);
    }
    if (options.all_columns) wanted = present;
    if (options.all_columns && options.keep_packed)
      frame.packed_columns = take_packed(exec, wanted);
    frame.columns.resize(wanted.size());
    read_fields<double>(exec, wanted, frame.columns);
    read_fields<std::int64_t>(exec, wanted, frame.columns);
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      if (has_labels(wanted[k])) frame.columns[k].values = read_labels(exec, wanted[k]);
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

  static bool is_per_particle(const std::string& name) {
    return name.starts_with(log_prefix) ||
           (name.starts_with(particle_prefix) && name != "particles/N" &&
            name != "particles/types" && name != "particles/type_shapes");
  }

  static std::string stem_of(const std::string& chunk) {
    return chunk.substr(chunk.starts_with(log_prefix) ? log_prefix.size() : particle_prefix.size());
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
      const std::string stem = stem_of(name);
      for (Index k = 0; k < width; ++k) {
        std::string column = width > 1 ? concat(stem, "[", k + 1, "]") : stem;
        if (const auto own = own_names_.find(column); own != own_names_.end()) column = own->second;
        if (!column.empty())
          found.push_back(
              {renamed(column, supplement_), name, k, width, is_real, k == 0 ? first_default : 0});
      }
    };
    // As in a result of any other format, it is a column.
    if (number_) add(concat(log_prefix, "frame"), 1, false, *number_);
    for (const auto& [name, chunk] : chunks_) {
      if (is_per_particle(name) && name != "particles/position" && name != "particles/typeid" &&
          !(has_ids() && name == logged_ids) && std::cmp_equal(chunk.rows, count_)) {
        add(name, chunk.width, chunk.is_real(), 0);
      }
    }
    // What one frame stores is a column of every frame.
    for (const StandardChunk& chunk : standard_chunks) {
      if (!file_->is_own() && !chunks_.contains(chunk.name) && file_->has_name(chunk.name)) {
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

  /// Returns the first row with a value outside [least, most], if there is one.
  template <class T>
  [[nodiscard]] std::optional<Index> read_rows(const Executor& exec, const std::string& name,
                                               Index width, T absent, T* rows, T least,
                                               T most) const {
    check_shape(name, width);
    T* const end = rows + count_ * width;
    const auto found = chunks_.find(name);
    if (found == chunks_.end()) std::fill(rows, end, absent);
    if (found == chunks_.end() || file_->read(exec, found->second, rows, least, most))
      return std::nullopt;
    return (std::find_if_not(rows, end, [=](T x) { return x >= least && x <= most; }) - rows) /
           width;
  }

  /// Reads the 32-bit chunks whole, and takes their fields out of `wanted`.
  [[nodiscard]] std::vector<PackedColumns> take_packed(const Executor& exec,
                                                       std::vector<Field>& wanted) const {
    const auto read = [&]<class T>(const GsdChunk& chunk, T /*type*/) {
      Array<T, 2> values(exec, {count_, chunk.width});
      const auto bytes = static_cast<std::size_t>(values.size()) * sizeof(T);
      file_->read_bytes(chunk, 0, {reinterpret_cast<char*>(values.data()), bytes});
      return values;
    };
    std::vector<PackedColumns> packed;
    for (const Field& field : std::exchange(wanted, {})) {
      const auto found = chunks_.find(field.chunk);
      if (found == chunks_.end() || !(found->second.is_float32() || found->second.is_int32()) ||
          has_labels(field) || own_names_.contains(concat(stem_of(field.chunk), "[1]"))) {
        wanted.push_back(field);
      } else if (field.component > 0) {
        packed.back().names.push_back(field.name);
      } else if (field.is_real) {
        packed.push_back({{field.name}, read(found->second, float{})});
      } else {
        packed.push_back({{field.name}, read(found->second, std::int32_t{})});
      }
    }
    return packed;
  }

  /// Fills the columns of those fields that have type T, reading each chunk once.
  template <class T>
  void read_fields(const Executor& exec, const std::vector<Field>& wanted,
                   std::vector<Column>& columns) const {
    std::map<std::string, std::vector<T*>> by_chunk;
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      const Field& field = wanted[k];
      if (field.is_real != std::is_floating_point_v<T>) continue;
      columns[k] = {field.name, Array<T, 1>(exec, {count_})};
      T* values = std::get<Array<T, 1>>(columns[k].values).data();
      if (!chunks_.contains(field.chunk)) {
        std::fill_n(values, count_, static_cast<T>(field.absent));
        continue;
      }
      std::vector<T*>& components = by_chunk[field.chunk];
      components.resize(static_cast<std::size_t>(field.width));
      T*& component = components[static_cast<std::size_t>(field.component)];
      if (component != nullptr) {  // The column is asked for twice.
        file_->read_columns<T>(exec, chunks_.at(field.chunk), components);
      }
      component = values;
    }
    for (const auto& [name, components] : by_chunk)
      file_->read_columns<T>(exec, chunks_.at(name), components);
  }

  void read_logged(const Executor& exec, FrameHeader& header) const {
    std::ranges::copy(values<std::int64_t, 3>(exec, logged_periodic, {1, 1, 1}),
                      header.cell.periodic.begin());
    const auto center = values<double, 3>(exec, logged_center, {});
    std::array<double, 3> corner{};
    for (std::size_t a = 0; a < 3; ++a) corner[a] = header.cell.origin[a] + center[a];
    std::ranges::copy(values(exec, "log/origin", corner), header.cell.origin.begin());
    header.has_origin = chunks_.contains("log/origin");
    if (chunks_.contains("log/time")) header.time = values<double, 1>(exec, "log/time", {})[0];
    if (!is_data()) return;
    const auto vectors = values<double, 9>(exec, gsd_chunks::cell, {});
    for (std::size_t k = 0; k < 9; ++k) header.cell.vectors[k / 3][k % 3] = vectors[k];
    const auto flags = values<std::int64_t, 3>(exec, gsd_chunks::flags, {0, 1, 1});
    header.cell_was_given = flags[1] == 0;
    if (flags[2] == 0) header.step.reset();
  }

  /// Whether `amorpha convert` wrote the frame.
  [[nodiscard]] bool is_data() const {
    return file_->is_own() && chunks_.contains(gsd_chunks::cell);
  }

  [[nodiscard]] std::string read_text(const Executor& exec, const std::string& name) const {
    const auto found = chunks_.find(name);
    if (found == chunks_.end()) return {};
    std::vector<std::int32_t> letters(found->second.rows * found->second.width);
    file_->read(exec, found->second, letters.data());
    return {letters.begin(), letters.end()};
  }

  /// Also drops the chunks that are there only for other programs.
  void read_own_names(const Executor& exec) {
    own_names_ = read_components(read_text(exec, gsd_chunks::components));
    chunks_.erase(gsd_chunks::identifiers);
    if (is_data()) chunks_.erase("particles/image");
  }

  /// That of data is in the columns ix, iy and iz, as in a dump.
  void read_unwrapping(const Executor& exec, Snapshot& frame) const {
    frame.is_unwrapped = values<std::int64_t, 3>(exec, gsd_chunks::flags, {})[0] != 0;
    const auto chunk_of = [](Index a) { return concat(log_prefix, "i", "xyz"[a]); };
    if (frame.is_unwrapped || !chunks_.contains(chunk_of(0)) || !chunks_.contains(chunk_of(1)))
      return;
    frame.images = Array<std::int32_t, 2>(exec, {count_, chunks_.contains(chunk_of(2)) ? 3 : 2});
    std::vector<double> along(static_cast<std::size_t>(count_));
    for (Index a = 0; a < frame.images.extent(1); ++a) {
      if (const auto bad = read_rows(exec, chunk_of(a), 1, 0.0, along.data(), -1e9, 1e9))
        fail("the image of particle ", *bad, " is over 10^9 cells away");
      for (Index row = 0; row < count_; ++row) frame.images(row, a) = std::int32_t(along[row]);
    }
  }

  [[nodiscard]] bool has_labels(const Field& field) const {
    return file_->is_own() && chunks_.contains(gsd_chunks::labels + stem_of(field.chunk));
  }

  [[nodiscard]] Labels read_labels(const Executor& exec, const Field& field) const {
    Labels labels{.codes = Array<std::int32_t, 1>(exec, {count_}), .names = {}};
    std::istringstream text(read_text(exec, gsd_chunks::labels + stem_of(field.chunk)));
    for (std::string name; std::getline(text, name, '\0');) labels.names.push_back(name);
    const auto last = static_cast<std::int32_t>(labels.names.size()) - 1;
    if (const auto bad = read_rows(exec, field.chunk, 1, 0, labels.codes.data(), 0, last))
      fail("particle ", *bad, " has no label in ", field.chunk);
    return labels;
  }

  [[nodiscard]] bool has_ids() const { return file_->is_own() && chunks_.contains(logged_ids); }

  void read_ids(const Executor& exec, Snapshot& frame) const {
    check_shape(logged_ids, 1);
    frame.ids = Array<std::int64_t, 1>(exec, {count_});
    file_->read(exec, chunks_.at(logged_ids), frame.ids.data());
    frame.has_ids = true;
    if (const auto twins = particles::find_twin_ids(exec, frame.ids.view())) {
      fail("particles ", twins->first, " and ", twins->second, " have the same id, ", twins->id);
    }
  }

  [[nodiscard]] Labels read_types(const Executor& exec) const {
    Labels types{.codes = Array<std::int32_t, 1>(exec, {count_}), .names = {}};
    const auto found = chunks_.find("particles/types");
    if (found == chunks_.end()) {
      types.names = {"A"};
    } else {
      const GsdChunk& chunk = found->second;
      if (chunk.rows == 0 && count_ > 0) fail("particles/types names no type");
      std::vector<std::int32_t> letters(chunk.rows * chunk.width);
      file_->read(exec, chunk, letters.data());
      for (auto row = letters.begin(); row != letters.end(); row += chunk.width) {
        types.names.emplace_back(row, std::find(row, row + chunk.width, 0));
      }
    }
    const auto named = static_cast<std::int32_t>(types.names.size());
    const auto bad = read_rows(exec, "particles/typeid", 1, 0, types.codes.data(), 0, named - 1);
    if (bad && found != chunks_.end()) {
      fail("particle ", *bad, " has type ", types.codes(*bad), ", but only ", named,
           " types are named");
    }
    if (bad) types.names.clear();  // Type ids without names stay numbers.
    if (bad || !file_->is_own() || chunks_.contains(gsd_chunks::has_type_labels)) return types;
    std::map<std::int32_t, std::int32_t> numbers;
    for (const std::string& name : types.names) {
      const std::int64_t number = parse_integer(name).value_or(0);
      if (std::to_string(number) != name || !std::in_range<std::int32_t>(number)) return types;
      numbers.emplace(numbers.size(), number);
    }
    return {.codes = look_up(exec, types.codes.view(), numbers), .names = {}};
  }

  std::shared_ptr<const GsdFile> file_;
  Supplement supplement_;
  std::string place_;
  std::map<std::string, GsdChunk> chunks_;
  std::map<std::string, std::string> own_names_;  ///< See read_components().
  std::optional<int> number_;  ///< Of a result: the frame's in the trajectory that it is from.
  Index count_ = 0;
  bool has_images_ = false;
};

class GsdSource final : public FrameSource {
 public:
  GsdSource(const std::filesystem::path& path, const ReadOptions& options)
      : file_(std::make_shared<GsdFile>(path)), options_(options) {
    if (file_->schema() == "hoomd") return;
    throw FormatError(
        concat(path.string(), ": the GSD schema is ", excerpt(file_->schema()), ", not 'hoomd'"));
  }

  std::optional<SourceFrame> next(const Executor& exec, bool /*keep_rows*/) override {
    if (frame_ >= file_->frames()) return std::nullopt;
    HoomdFrame chunks(exec, file_, frame_, options_.supplement);
    SourceFrame frame = chunks.describe(exec);
    if (frame.header.cell_was_given) give_cell(frame.header, options_);
    frame.parser = [chunks = std::move(chunks)](const Executor& threads,
                                                const ParseOptions& options) {
      return chunks.parse(threads.host(), options);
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
  const ReadOptions& options_;
  std::uint64_t frame_ = 0;
};

bool is_gsd(FileStart& file) { return !file.is_compressed() && GsdFile::has_magic(file.bytes()); }

std::unique_ptr<FrameSource> open_gsd(FileStart& file, const ReadOptions& options) {
  return std::make_unique<GsdSource>(file.path(), options);
}

}  // namespace

const Format formats::gsd{
    .name = "GSD", .listed_as = "uncompressed GSD", .recognizes = is_gsd, .open = open_gsd};

}  // namespace amorpha::io
