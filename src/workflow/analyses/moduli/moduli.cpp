#include <algorithm>
#include <amorpha/core/spelling.hpp>

#include "workflow/analyses/leading_strain.hpp"
#include "workflow/analyses/moduli/outputs.hpp"

namespace amorpha::workflow {
namespace {

class ModuliAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "moduli";
    declared.purpose = "Compute the elastic moduli and soft modes of a glass";
    declared.example =
        "glass.dump --potential ka.json --relax --modes 10 --fields fields.dump -o moduli.json";
    declared.is_costly = declared.has_report = declared.measures_cell_strain = true;
    declared.needs_minimum = true;
    options_.declare(declared.options);
    declared.output(
        {"output", Product::json,
         ".json, or .csv or .txt as the summary; also .gz or .zst; - for JSON on stdout",
         "moduli"});
    declared.output({"summary", Product::summary, "One row for each frame"});
    declared.output({"fields", Product::fields,
                     "Results for each particle: .dump, .lammpstrj, .csv, .xyz, .txt or .gsd"});
  }

  void prepare() override {
    const std::vector<Index>& ids = options_.dipole;
    require(ids.size() < 2 || (ids.size() == 2 && ids[0] != ids[1]), spelled("dipole"),
            " needs one id, or two different ones");
    options_.potential.read();
  }

  [[nodiscard]] Needs needs(const io::FrameHeader& /*first*/) const override {
    return options_.masses.needs(options_.potential);
  }

  [[nodiscard]] Layout layout(int dimension) const override {
    return {.fields = moduli_fields(options_, dimension), .texts = framings_};
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    return 120e-6 * static_cast<double>(first.count);
  }

  /// Refuses what is most likely a slip, before any work.
  void start(const Executor& /*exec*/, const Setup& setup) override {
    is_single_ = setup.is_single;
    wanted_ = setup.wanted;
    initial_cell_ = setup.initial_cell;
    gives_strain_ = !setup.reading.compares;
    framings_["moduli"] = is_single_ ? Framing{} : moduli_json_framing(options_.potential.file);
    framings_["report"].start = is_single_ ? "" : moduli_report_header(options_);
    if (!options_.dipole.empty()) static_cast<void>(options_.dipole_rows(setup.first.current));
    if (options_.modes > 0) options_.masses.note_unused(setup, options_.potential.file.potential);
    options_.potential.warn_of_jump(setup.reporter);
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    const io::FrameHeader& header = frames.current.header;
    FrameModuli found = compute_moduli(exec, options_, frames);
    if (is_single_ && !found.failure.empty()) throw Error(header.place + ": " + found.failure);
    Results results{.scalars = moduli_scalars(found)};
    const LeadingStrain strain = leading_strain(initial_cell_, header.unflipped);
    const auto [a, b] = std::minmax(strain.row, strain.column);
    if (gives_strain_) results.scalars.push_back({"total_strain", strain.value});
    results.scalars.push_back(
        {"strain_component", strain.value == 0.0 ? "none" : std::string{"xyz"[a], "xyz"[b]}});
    if (!found.failure.empty()) results.failure = failure_at(header, found.failure);
    results.texts["report"] = is_single_ ? moduli_report(found) : moduli_report_row(found);
    if (wanted_.contains("moduli"))
      results.texts["moduli"] = is_single_ ? moduli_json(found) : moduli_json_entry(found);
    if (!found.moduli) {
      results.left_out = "there are no moduli";
    } else if (wanted_.contains("fields")) {
      results.fields = moduli_field_values(exec, std::move(found));
    }
    return results;
  }

  [[nodiscard]] std::vector<Table> finish(const Executor& /*exec*/, const Totals& totals,
                                          const Reporter& /*reporter*/) override {
    if (totals.used > 0) return {};
    throw Error(concat("none of the ", totals.frames, " frames has moduli, so no file is written"));
  }

 private:
  ModuliOptions options_;
  bool is_single_ = false;
  particles::Cell initial_cell_;
  bool gives_strain_ = false;  ///< Or else an analysis that compares does.
  std::set<std::string> wanted_;
  std::map<std::string, Framing> framings_;
};

}  // namespace

std::unique_ptr<Analysis> moduli_analysis() { return std::make_unique<ModuliAnalysis>(); }

}  // namespace amorpha::workflow
