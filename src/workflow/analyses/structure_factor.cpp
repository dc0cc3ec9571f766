#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <amorpha/glass/structure_factor.hpp>

#include "workflow/analyses/planes.hpp"
#include "workflow/analyses/types.hpp"

namespace amorpha::workflow {
namespace {

class StructureFactorAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "structure-factor";
    declared.purpose = "Average the static structure factor over frames";
    declared.example = "glass.dump --qmax 12 --partial -o sq.csv";
    declared.takes_gpu_frames = true;
    Options& options = declared.options;
    options.group("Wavevectors");
    options.add("qmax", &options_.qmax, "Q", "The longest, in radians per length")
        .positive()
        .required();
    options
        .add("bins", &options_.bins, "N",
             "Shells, or pixels from 0 to Q (default: as fine as the cell allows)")
        .within(1, glass::max_bins);
    declare_plane(options, options_.plane, "Pixels in this plane instead of shells");
    partials_.declare(options);
    options.add("tolerance", &options_.tolerance, "T", "Of the amplitudes");
    declared.output_table("output", "structure_factor", "The table", {"S", "modes"});
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    return 4e-6 * static_cast<double>(first.count);
  }

  void start(const Executor& exec, const Setup& setup) override {
    options_.types = partials_.start(exec, setup.first.current);
    average_.emplace(setup.first.current.header.cell, options_);
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    Upload upload(exec);
    return {.sums = average_->measure(exec, partials_.coded(exec, frames, upload))};
  }

  [[nodiscard]] std::vector<Table> finish(const Executor& /*exec*/, const Totals& totals,
                                          const Reporter& reporter) override {
    average_->add(totals.sums);
    const glass::StructureFactor found = average_->result();
    const Index rows = found.total.size();
    if (std::count(found.modes.data(), found.modes.data() + rows, 0) == rows) {
      reporter.warn(
          concat("the cell has no wavevector up to ", spelled("qmax"), ", so S has no value"));
    }
    std::vector<Table> tables{{"structure_factor", options_.plane ? Shape::map : Shape::curve}};
    Table& table = tables.front();
    for (Index a = 0; a < found.q.extent(1); ++a) {
      table.add("q" + (options_.plane ? axis_name(*options_.plane, a) : ""),
                View<const double, 1>(&found.q(0, a), {rows}, {found.q.view().strides()[0]}));
    }
    table.add("S", found.total.view());
    table.add("modes", found.modes.view());
    partials_.add_columns(table, "S", found.partial);
    return tables;
  }

 private:
  glass::StructureFactorOptions options_;
  Partials partials_;
  std::optional<glass::StructureFactorAverage> average_;
};

}  // namespace

std::unique_ptr<Analysis> structure_factor_analysis() {
  return std::make_unique<StructureFactorAnalysis>();
}

}  // namespace amorpha::workflow
