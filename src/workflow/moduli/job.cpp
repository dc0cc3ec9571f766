#include <algorithm>
#include <amorpha/workflow/moduli_job.hpp>
#include <utility>

#include "io/compression.hpp"
#include "workflow/frames/checks.hpp"
#include "workflow/frames/walk.hpp"
#include "workflow/moduli/json.hpp"
#include "workflow/moduli/particles.hpp"
#include "workflow/moduli/report.hpp"
#include "workflow/moduli/tables.hpp"
#include "workflow/strain/options.hpp"

namespace amorpha::workflow {
namespace {

/// The places in a FrameOutput: the outputs, then what only the first rank reads.
namespace moduli_part {
constexpr std::size_t json = 0;
constexpr std::size_t output_table = 1;
constexpr std::size_t summary = 2;
constexpr std::size_t fields = 3;
constexpr std::size_t report = 4;
constexpr std::size_t has_moduli = 5;  ///< One empty chunk if so.
constexpr std::size_t count = 6;
}  // namespace moduli_part

struct ModuliOutputs {
  std::vector<std::filesystem::path> paths;  ///< By moduli_part.
  std::array<io::TableFormat, 4> formats{};  ///< Of those that are tables.
};

void check_moduli_options(const ModuliJob& job) {
  const glass::ElasticOptions& options = job.options;
  require(!job.potential.empty(), "--potential is required");
  require(job.modes >= 0 && job.modes <= glass::max_modes, "--modes is ", job.modes,
          ", but must be 1 to ", glass::max_modes);
  require(job.dipole.size() < 2 || (job.dipole.size() == 2 && job.dipole[0] != job.dipole[1]),
          "--dipole needs one id, or two different ones");
  require(options.rtol >= 1e-14 && options.rtol < 1.0, "--rtol is ", options.rtol,
          ", but must be at least 1e-14 and below 1");
  const double force = options.force_tolerance.value_or(1.0);
  require(force > 0.0, "--force-tolerance is ", force, ", but must be positive");
  const double overlap = options.min_overlap.value_or(0.0);
  require(overlap >= 0.0 && overlap < 1.0, "--min-overlap is ", overlap,
          ", but must be at least 0 and below 1");
  require(options.max_iterations >= 1, "--max-iterations is ", options.max_iterations,
          ", but must be at least 1");
  check_save_interval(job.checkpoint_every);
}

ModuliOutputs moduli_outputs(const ModuliJob& job) {
  const std::string extension = io::plain_extension(job.output);
  const bool is_table = extension == ".csv" || extension == ".txt";
  require(job.output.empty() || is_table || extension == ".json" ||
              io::OutputFile::partial_path(job.output).empty(),
          "cannot tell the format of '", job.output.string(),
          "'; end the name with .json, .csv or .txt. Particles are written by --fields");
  ModuliOutputs outputs{.paths = {{}, {}, job.summary, job.fields}};
  outputs.paths[is_table ? moduli_part::output_table : moduli_part::json] = job.output;
  for (const std::size_t part : {moduli_part::output_table, moduli_part::summary}) {
    outputs.formats.at(part) = side_table_format(outputs.paths[part]);
  }
  if (!job.fields.empty()) outputs.formats[moduli_part::fields] = io::table_format_of(job.fields);
  return outputs;
}

std::map<std::string, std::string> moduli_options_by_flag(const ModuliJob& job) {
  const glass::ElasticOptions& options = job.options;
  std::map<std::string, std::string> flags{{"--masses", describe_masses(job)},
                                           {"--max-iterations", concat(options.max_iterations)},
                                           {"--rtol", io::format_real(options.rtol, 0)}};
  if (job.relax) flags["--relax"] = "on";
  if (job.modes > 0) flags["--modes"] = concat(job.modes);
  if (options.preconditioner) flags["--preconditioner"] = glass::name_of(*options.preconditioner);
  if (options.force_tolerance)
    flags["--force-tolerance"] = io::format_real(*options.force_tolerance, 0);
  if (options.min_overlap) flags["--min-overlap"] = io::format_real(*options.min_overlap, 0);
  for (const std::int64_t id : job.dipole) flags["--dipole"] += concat(id, " ");
  return flags;
}

/// Refuses what is most likely a slip, before any work.
void check_first_moduli_frame(FrameWalk& walk, const ModuliJob& job,
                              const io::PotentialFile& potential) {
  std::vector<std::string> columns;
  if (const auto* column = std::get_if<std::string>(&job.masses)) {
    check_has_column(walk.first_header(), columns.emplace_back(*column));
  }
  const io::Snapshot& first = walk.parse_first(columns, glass::uses_diameters(potential.potential));
  if (!job.dipole.empty()) {
    at_place<UsageError>(first.header, [&] { return dipole_rows(job, first); });
  }
  if (job.modes > 0 && std::holds_alternative<std::monostate>(job.masses) &&
      std::ranges::count(first.header.column_names, "mass") > 0) {
    walk.reporter().note("the modes take all masses as 1; --masses mass would use the file's");
  }
}

/// Makes each frame's part of the outputs on any thread, and joins them on the first rank.
class ModuliWriter {
 public:
  ModuliWriter(const ModuliJob& job, const io::PotentialFile& potential, ModuliOutputs outputs,
               bool is_single, FrameWalk& walk)
      : job_(job),
        potential_(potential),
        outputs_(std::move(outputs)),
        is_single_(is_single),
        walk_(walk) {}

  [[nodiscard]] FrameOutput format(const Executor& exec, const FrameModuli& results) const {
    FrameOutput output;
    output.files.resize(moduli_part::count);
    const io::FrameHeader& header = results.frame.header;
    if (!results.failure.empty()) {
      output.warning =
          concat(header.place, ": ", is_single_ ? "" : concat("frame ", header.index, ": "),
                 results.failure);
      if (is_single_) return output;
    }
    const auto add_table = [&](std::size_t part, auto format_table) {
      const std::filesystem::path& path = outputs_.paths[part];
      if (path.empty()) return;
      output.files[part] = format_table(exec, results,
                                        io::WriteOptions{.format = outputs_.formats.at(part),
                                                         .compression = io::compression_of(path),
                                                         .digits = job_.digits});
    };
    add_table(moduli_part::output_table, format_moduli_summary);
    add_table(moduli_part::summary, format_moduli_summary);
    if (results.moduli) {
      add_table(moduli_part::fields, format_moduli_fields);
      output.files[moduli_part::has_moduli].emplace_back();
    }
    output.files[moduli_part::json].emplace_back().bytes =
        is_single_ ? moduli_json(results, potential_) : moduli_json_entry(results);
    output.files[moduli_part::report].emplace_back().bytes =
        is_single_ ? moduli_report(results) : moduli_report_row(results);
    return output;
  }

  void take(const FrameOutput& frame) {
    const Index frames = walk_.frames_taken();
    if (is_single_ && frames > 0) return;  // The input has grown since its frames were counted.
    if (!frame.warning.empty()) {
      if (is_single_) throw Error(frame.warning);
      if (++failed() <= most_warnings) walk_.reporter().warn(frame.warning);
    }
    const bool starts_list = !is_single_ && frames == 0;
    const std::string lead =
        starts_list ? moduli_json_start(potential_) : (is_single_ ? "" : ",\n");
    append_json(lead + frame.files[moduli_part::json].at(0).bytes);
    append_table(frame, moduli_part::output_table, frames);
    append_table(frame, moduli_part::summary, frames);
    append_table(frame, moduli_part::fields, solved());
    if (job_.print) {
      const bool is_first_row = !is_single_ && !std::exchange(has_printed_, true);
      job_.print((is_first_row ? moduli_report_header(job_) : "") +
                 frame.files[moduli_part::report].at(0).bytes);
    }
    solved() += std::ssize(frame.files[moduli_part::has_moduli]);
  }

  void finish() {
    if (solved() == 0) {
      walk_.give_up();
      throw Error(concat("none of the ", walk_.frames_taken(),
                         " frames has moduli, so no file is written"));
    }
    if (!is_single_) append_json(std::string(moduli_json_end));
  }

  /// The number of frames written. @throws IncompleteFrames
  Index frames() {
    if (failed() == 0) return is_single_ ? 1 : walk_.frames_taken();
    throw IncompleteFrames(concat(failed(), " of ", walk_.frames_taken(), " frames failed; ",
                                  failed() == 1 ? "its" : "their",
                                  " status says why, and all other results are written"));
  }

 private:
  static constexpr Index most_warnings = 3;

  Index& solved() { return walk_.count("solved"); }
  Index& failed() { return walk_.count("failed"); }

  void append_json(std::string text) {
    const io::Chunk chunk =
        io::make_chunk(std::move(text), io::compression_of(outputs_.paths[moduli_part::json]));
    walk_.append(moduli_part::json, {&chunk, 1});
  }

  /// Each frame brings the row of names as its first chunk, as those before it may have no table.
  void append_table(const FrameOutput& frame, std::size_t part, Index earlier_tables) {
    const std::span<const io::Chunk> chunks = frame.files[part];
    const io::TableFormat format = outputs_.formats.at(part);
    const bool has_one_header = format == io::TableFormat::csv || format == io::TableFormat::text;
    if (!chunks.empty()) walk_.append(part, chunks.subspan(has_one_header && earlier_tables > 0));
  }

  const ModuliJob& job_;
  const io::PotentialFile& potential_;
  ModuliOutputs outputs_;
  bool is_single_;
  FrameWalk& walk_;
  bool has_printed_ = false;
};

/// A frame's pairs take far more of a GPU's memory than its local strain does.
int moduli_lanes(const Executor& exec, Index particles) {
  constexpr Index most_in_two_gpu_lanes = 200'000;
  if (!exec.is_cuda()) return lanes_for(exec, particles);
  return particles <= most_in_two_gpu_lanes ? 2 : 1;
}

}  // namespace

ModuliJobResult run_moduli(const Executor& exec, const ModuliJob& job, const Reporter& reporter,
                           const Ranks& ranks) {
  const ModuliOutputs outputs = as_usage([&] {
    check_moduli_options(job);
    return moduli_outputs(job);
  });
  const io::PotentialFile potential = io::read_potential(job.potential);
  FrameWalk walk(exec, job.input, outputs.paths, job.digits, reporter, ranks);
  check_first_moduli_frame(walk, job, potential);
  if (const std::string jump = glass::force_jump_warning(potential.potential); !jump.empty()) {
    walk.reporter().warn(concat(job.potential.string(), ": ", jump));
  }

  // A lane without a frame would only take threads from the others.
  const int lanes = moduli_lanes(exec, walk.first_header().count);
  const Index frames = walk.count_up_to(std::max(2, lanes * ranks.size()));
  FrameWalk::Plan plan{
      .options = moduli_options_by_flag(job),
      .other_inputs = potential.tables,
      .outputs = {.resume = job.resume,
                  .overwrite = job.overwrite,
                  .save_every = job.checkpoint_every,
                  .writes = io::Content::configuration},
      .most_lanes = std::min(lanes, static_cast<int>((frames - 1) / ranks.size() + 1))};
  plan.other_inputs.push_back(job.potential);
  plan.options["--potential"] = fingerprint_files(plan.other_inputs);
  if (frames == 1) plan.options["the layout"] = "that of a single frame";

  ModuliWriter writer(job, potential, outputs, frames == 1, walk);
  const auto process = [&](const Executor& lane, const io::Snapshot& frame) {
    return writer.format(lane, compute_moduli(lane, job, potential, frame));
  };
  const auto take = [&](const FrameOutput& frame) { writer.take(frame); };
  if (!walk.run(plan, process, take, [&] { writer.finish(); })) return {};
  ModuliJobResult result{.frames = writer.frames(), .files = walk.named_outputs()};
  walk.release();
  return result;
}

}  // namespace amorpha::workflow
