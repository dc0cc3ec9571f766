#include <amorpha/workflow/analysis.hpp>

namespace amorpha::workflow {
namespace {

/// It computes nothing: the runner reduces the frames' own columns.
class SummarizeAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "summarize";
    declared.purpose = "Reduce a trajectory's own columns to summaries, profiles and maps";
    declared.example = "flow.dump --reduce vx,c_pe:median --by type --profile y -o summary.csv";
    declared.takes_gpu_frames = declared.joins_batches = declared.has_same_bits_on_gpu = true;
    declared.output({"output", Product::summary, "One row of statistics for each frame"});
    declared.output({"summary", Product::summary, "The same as --output"});
    declared.output_profile();
  }

  [[nodiscard]] Results compute(const Executor& /*exec*/, const Frames& /*frames*/) const override {
    return {};
  }
};

}  // namespace

std::unique_ptr<Analysis> summarize_analysis() { return std::make_unique<SummarizeAnalysis>(); }

}  // namespace amorpha::workflow
