#include <amorpha/particles/voronoi.hpp>

#include "workflow/analyses/neighbor_rule.hpp"

namespace amorpha::workflow {
namespace {

std::string name_of_order(int k) { return concat("n", k + 3); }

class VoronoiAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "voronoi";
    declared.purpose = "Measure each particle's Voronoi cell and index";
    declared.example = "glass.dump --radii 1=1.28,2=1.6 --min-edge 0.1 -o voronoi.dump";
    declared.describes_structure = true;
    declared.takes_gpu_frames = declared.joins_batches = declared.has_same_bits_on_gpu = true;
    declared.options.group("Cells");
    rule_.declare_cells(declared.options);
    declared.output_fields();
  }

  void prepare() override { rule_.validate(); }

  [[nodiscard]] Needs needs(const io::FrameHeader& /*first*/) const override {
    return rule_.needs();
  }

  [[nodiscard]] Layout layout(int dimension) const override {
    Layout layout{
        .fields = {{.name = "volume", .statistics = Statistics::mean, .has_common_name = true},
                   {"faces"}}};
    NamedClass index{.name = "voronoi_index", .fields = {}, .least_shown = 4};
    for (int k = 0; k < particles::voronoi_orders && dimension == 3; ++k)
      layout.fields.push_back({index.fields.emplace_back(name_of_order(k))});
    if (dimension == 3) layout.classes = {index};
    layout.fields.push_back({"valid"});
    return layout;
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    return rule_.search_seconds() * static_cast<double>(first.count);
  }

  void start(const Executor& /*exec*/, const Setup& setup) override {
    rule_.require_sizes(setup.first.current);
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    Upload upload(exec);
    particles::VoronoiCells cells = particles::voronoi_cells(
        exec, rule_.applied(exec, frames.on_device, frames.current, upload),
        rule_.options().voronoi.value());
    Results results;
    results.warning = warning_of(frames.current.header, describe_doubts(cells));
    const Index n = cells.volume.size();
    for (int k = 0; k < cells.index.extent(0); ++k) {
      results.fields[name_of_order(k)] =
          to_device(exec, View<const std::int32_t, 1>(cells.index.data() + k * n, {n},
                                                      {sizeof(std::int32_t)}, exec.device()));
    }
    results.fields["volume"] = std::move(cells.volume);
    results.fields["faces"] = std::move(cells.faces);
    results.fields["valid"] = std::move(cells.valid);
    return results;
  }

 private:
  NeighborRule rule_;
};

}  // namespace

std::unique_ptr<Analysis> voronoi_analysis() { return std::make_unique<VoronoiAnalysis>(); }

}  // namespace amorpha::workflow
