#pragma once

// What the runner asks of an analysis. CONTRIBUTING.md shows how to add one.

#include <amorpha/io/snapshot.hpp>
#include <amorpha/workflow/options.hpp>
#include <amorpha/workflow/reading.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <amorpha/workflow/results.hpp>
#include <memory>
#include <set>
#include <span>

namespace amorpha::workflow {

/// What an output file holds.
enum class Product : std::uint8_t {
  fields,   ///< A row for each particle. The next two are also shared by a job's analyses.
  summary,  ///< A row for each frame.
  profile,  ///< A row for each slab of each frame.
  table,    ///< From Analysis::finish.
  json,     ///< From Results::texts. Under the name of a table, the summary is written instead.
  rows,     ///< From Results::tables: any number of rows for each frame.
};

/// An option that names a file, and the result that goes there.
struct Output {
  std::string option;
  Product product = Product::table;
  std::string help;
  std::string result = {};  ///< The name of a table or text.
  /// Columns that tell an earlier file of this result, which may be replaced, from other data.
  std::vector<std::string> signature = {};
  std::filesystem::path path = {};
};

/// What is known of an analysis before any option is read.
struct Declaration {
  std::string name;  ///< Of its subcommand.
  std::string purpose;
  std::string example;    ///< The subcommand's arguments.
  bool compares = false;  ///< Each frame comes with a reference.
  /// A frame takes far longer to compute than to read, and much of a GPU's memory.
  bool is_costly = false;
  /// It also takes frames that lie on the GPU, so that they are parsed there and never leave it.
  bool takes_gpu_frames = false;
  /// Small frames may go through compute() in step, on one thread, with their launches merged. It
  /// must then hold no lock while it uses the GPU.
  bool joins_batches = false;
  bool has_same_bits_on_gpu = false;
  bool has_report = false;  ///< Its text "report" is printed for people.
  /// Its fields are the frame's own columns, with all their digits, and its file is data. It runs
  /// alone, and needs no cell.
  bool copies_frames = false;
  /// Its fields describe one configuration. Beside an analysis that compares, it is by default
  /// given the reference as its current frame, and its fields are joined to the later frame by id.
  bool describes_structure = false;
  /// It needs the frames' unflipped cells and Setup::initial_cell, even though it does not compare.
  bool measures_cell_strain = false;
  /// The particles that it gets must be at a minimum of their energy by themselves. So the option
  /// "relax" minimises a frame after the option "types" has selected them, and not before.
  bool needs_minimum = false;
  Options options;
  std::deque<Output> outputs;

  /// Declares an option that names a file.
  void output(Output declared);
  /// Declares the usual outputs of fields: --output, --summary and --profile-output.
  void output_fields();
  /// Declares just --output.
  void output_particles();
  /// Declares just --profile-output, with which the job also takes --reduce and its like.
  void output_profile();
  /// Declares an option for the Product::table with the name `result`.
  void output_table(std::string option, std::string result, const std::string& help,
                    std::vector<std::string> signature);
  /// Declares an option for the Product::rows with the name `result`.
  void output_rows(std::string option, std::string result, const std::string& help,
                   std::vector<std::string> signature);
};

/// What an analysis needs of each frame, besides its cell, positions, ids and types.
struct Needs {
  std::vector<std::string> columns = {};
  bool diameters = false;
  bool images = false;
  std::vector<std::string> types = {};  ///< Those that options name, so that slips are reported.
  std::vector<std::filesystem::path> files = {};  ///< Further inputs, such as a potential.
  /// For Analysis::derive: single columns of any analysis in the job or of the input, by the names
  /// that the user would give to --columns. The name of one of its own fields always means that.
  std::vector<std::string> taken = {};
};

/// What surrounds the frames' entries in a text.
struct Framing {
  std::string start = {};
  std::string separator = {};
  std::string end = {};
};

/// A name for some integer fields whose values together sort the particles into classes.
struct NamedClass {
  std::string name;
  std::vector<std::string> fields;
  std::size_t least_shown = 1;  ///< After so many numbers, trailing zeros are not printed.
};

/// How an analysis's results for a frame are written.
struct Layout {
  std::vector<Field> fields = {};
  std::string convention = {};  ///< How they are defined, for formats with room to say so.
  std::map<std::string, Framing> texts = {};
  std::vector<NamedClass> classes = {};
};

/// The frames for one call of an analysis.
struct Frames {
  const io::Snapshot& current;
  const io::Snapshot* reference = nullptr;      ///< If the analysis compares.
  std::vector<const io::Column*> columns = {};  ///< The current frame's, as in Needs::columns.
  /// The current frame without its types, on the executor's device; not yet in Analysis::start.
  particles::Frame on_device = {};
  /// Where the frame lies: the particles to summarise, or empty.
  View<const bool, 1> reported = {};
  /// With the option "log": its columns, by their lower-case names, at each frame's step. Every
  /// frame has the same names, also in Setup::first; a value that the log lacks is NaN.
  std::map<std::string, double> logged = {};
  std::map<std::string, double> logged_at_reference = {};  ///< If there is a reference.
};

/// One column of a job, on the executor's device, with a row for each row of the current frame.
struct ColumnView {
  View<const double, 1> values;
  View<const bool, 1> counted;  ///< The reported particles that are valid in its analysis.
  std::span<const std::string> labels = {};  ///< For text, of which the values are codes.
};

/// What is known of a job once its first frames are read.
struct Setup {
  /// The first frames. For an analysis that compares within the trajectory, both are the reference.
  Frames first;
  const Reading& reading;
  particles::Cell initial_cell;  ///< Unflipped, where the total strain is 0, if that is measured.
  bool is_single = false;        ///< A costly job has just one frame.
  /// The names of the fields, tables and texts that the job needs, and "summary" and "profile".
  /// Fields go by the analysis's own names, even if the job has renamed them.
  std::set<std::string> wanted;
  const Reporter& reporter;
};

/// What a job's frames add up to.
struct Totals {
  const std::vector<double>& sums;  ///< Empty if no frame had any.
  Index frames = 0;
  Index used = 0;  ///< The frames that were not left out.
};

/// The base of every analysis. The runner calls its functions in the order in which they stand. An
/// InvalidArgument becomes a UsageError up to start(), and from compute() and derive() a
/// FormatError with the frame's place.
class Analysis {
 public:
  Analysis() = default;
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  virtual ~Analysis() = default;

  /// Binds the options to members of this object.
  virtual void declare(Declaration& declaration) = 0;

  /// Checks the options against each other, and reads the files that they name.
  virtual void prepare() {}

  [[nodiscard]] virtual Needs needs(const io::FrameHeader& /*first*/) const { return {}; }

  /// It may be called at any time, and must hold to the options as they then are.
  [[nodiscard]] virtual Layout layout(int /*dimension*/) const { return {}; }

  /// About how long one CPU core would compute such a frame, for the choice of device.
  [[nodiscard]] virtual double core_seconds(const io::FrameHeader& /*first*/) const { return 0.0; }

  /// Settles what the first frames decide. Every rank calls it, also when a job resumes.
  virtual void start(const Executor& /*exec*/, const Setup& /*setup*/) {}

  /// Several threads call it at once, with frames in any order.
  [[nodiscard]] virtual Results compute(const Executor& exec, const Frames& frames) const = 0;

  /// Adds to the `results` that compute() gave, once every analysis has computed the frame. `taken`
  /// are as in Needs::taken, hold numbers, and last for the call. Results::kept can bring along
  /// what compute() has found besides.
  virtual void derive(const Executor& /*exec*/, const Frames& /*frames*/,
                      std::span<const ColumnView> /*taken*/, Results& /*results*/) const {}

  /// Makes the tables, on the first rank.
  [[nodiscard]] virtual std::vector<Table> finish(const Executor& /*exec*/,
                                                  const Totals& /*totals*/,
                                                  const Reporter& /*reporter*/) {
    return {};
  }
};

/// Makes a new analysis, with its options at their defaults.
using MakeAnalysis = std::function<std::unique_ptr<Analysis>()>;

/// Brings arrays to the executor's device, and keeps the copies. What is there is only borrowed.
class Upload {
 public:
  explicit Upload(const Executor& exec) : exec_(exec) {}

  template <class T, int Rank>
  [[nodiscard]] View<const T, Rank> operator()(View<T, Rank> values) {
    if (values.device() == exec_.device()) return values;
    return keep(to_device(exec_, values));
  }

  template <class T, int Rank>
  [[nodiscard]] View<const T, Rank> operator()(Array<T, Rank>&& values) {
    return (*this)(keep(std::move(values)));
  }

  /// Leaves out the types, which each analysis codes in its own way.
  [[nodiscard]] particles::Frame operator()(const io::Snapshot& snapshot, bool with_ids = true);

  /// Flags the reported particles that `results` do not mark as invalid.
  [[nodiscard]] View<const bool, 1> counted_particles(const Frames& frames, const Results& results);

 private:
  template <class T, int Rank>
  View<const T, Rank> keep(Array<T, Rank>&& array) {
    const View<const T, Rank> view = array.view();
    arrays_.push_back(std::make_shared<Array<T, Rank>>(std::move(array)));
    return view;
  }

  const Executor& exec_;
  std::vector<std::shared_ptr<void>> arrays_;
};

}  // namespace amorpha::workflow
