#include <amorpha/particles/rdf.hpp>

#include "workflow/analyses/neighbor_rule.hpp"
#include "workflow/analyses/types.hpp"

namespace amorpha::workflow {
namespace {

class RdfAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "rdf";
    declared.purpose = "Average the radial distribution function g(r) over frames";
    declared.example = "glass.dump --rmax 4 --partial -o rdf.csv";
    declared.takes_gpu_frames = declared.joins_batches = declared.has_same_bits_on_gpu = true;
    Options& options = declared.options;
    options.group("Shells");
    options.add("rmax", &options_.rmax, "R", "The longest distance").positive().required();
    options.add("bins", &options_.bins, "N", "Shells from 0 to R")
        .within(1, particles::max_rdf_bins);
    partials_.declare(options);
    declared.output_table("output", "rdf", "The table", {"r", "g", "coordination"});
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    return (100e-9 + 3e-9 * neighbors_within(options_.rmax, first)) *
           static_cast<double>(first.count);
  }

  void start(const Executor& exec, const Setup& setup) override {
    options_.types = partials_.start(exec, setup.first.current);
    average_.emplace(setup.first.current.dimension(), options_);
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    Upload upload(exec);
    return {.sums = average_->measure(exec, partials_.coded(exec, frames, upload))};
  }

  [[nodiscard]] std::vector<Table> finish(const Executor& /*exec*/, const Totals& totals,
                                          const Reporter& /*reporter*/) override {
    average_->add(totals.sums);
    const particles::Rdf found = average_->result();
    Table table{"rdf", Shape::curve};
    table.add("r", found.r.view());
    table.add("g", found.g.view());
    table.add("coordination", found.coordination.view());
    partials_.add_columns(table, "g", found.partial);
    return {table};
  }

 private:
  particles::RdfOptions options_;
  Partials partials_;
  std::optional<particles::RdfAverage> average_;
};

}  // namespace

std::unique_ptr<Analysis> rdf_analysis() { return std::make_unique<RdfAnalysis>(); }

}  // namespace amorpha::workflow
