#include <algorithm>
#include <amorpha/particles/order.hpp>

#include "io/frame_arrays.hpp"
#include "workflow/analyses/neighbor_rule.hpp"

namespace amorpha::workflow {
namespace {

/// The column names of OrderOfDegree's q, w, q_average and w_average.
std::array<std::string, 4> invariant_names(int degree, int dimension) {
  const std::string q = concat(dimension == 2 ? "psi" : "q", degree);
  if (dimension == 2) return {q, q + "_angle", q + "_average", q + "_average_angle"};
  const std::string w = concat("w", degree);
  return {q, w, q + "_average", w + "_average"};
}

class OrderAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "order";
    declared.purpose = "Measure bond-orientational order: q4, q6, w4, w6, or psi6 in 2D";
    declared.example = "liquid.dump --nearest 12 --summary order.csv -o order.dump";
    declared.describes_structure = true;
    declared.takes_gpu_frames = declared.joins_batches = declared.has_same_bits_on_gpu = true;
    Options& options = declared.options;
    options.group("Bond order");
    rule_.declare(options);
    options.add("degrees", &degrees_, "LIST", "Of the harmonics (default 4,6; in 2D 6)")
        .within(1, particles::max_order_degree);
    options.add("weighted", &options_.weighted, "", "Weight each bond by its Voronoi face's area")
        .needs("voronoi");
    declared.output_fields();
  }

  void prepare() override {
    rule_.validate();
    options_.neighbors = rule_.options();
    options_.degrees.assign(degrees_.begin(), degrees_.end());
  }

  [[nodiscard]] Needs needs(const io::FrameHeader& /*first*/) const override {
    return rule_.needs();
  }

  [[nodiscard]] Layout layout(int dimension) const override {
    Layout layout{.convention = "bond order is over neighbors, " + rule_.describe()};
    for (std::size_t kind = 0; kind < 4; ++kind) {
      for (const int degree : order_degrees(options_, dimension)) {
        layout.fields.push_back({.name = invariant_names(degree, dimension).at(kind),
                                 .is_default = kind < 3,
                                 .statistics = kind == 0 ? Statistics::mean : Statistics::none});
      }
    }
    layout.fields.insert(layout.fields.end(), {{"neighbors"}, {"valid"}});
    return layout;
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    return (150e-9 + 30e-9 * rule_.expected_neighbors(first) + rule_.search_seconds()) *
           static_cast<double>(first.count);
  }

  void start(const Executor& exec, const Setup& setup) override {
    const io::Snapshot& first = setup.first.current;
    rule_.require_sizes(first);
    rule_.require_given(exec, first);
    options_.third_order = options_.averages = false;
    for (const int degree : order_degrees(options_, first.dimension())) {
      const auto [q, w, q_average, w_average] = invariant_names(degree, first.dimension());
      options_.third_order |= setup.wanted.contains(w) || setup.wanted.contains(w_average);
      options_.averages |= setup.wanted.contains(q_average) || setup.wanted.contains(w_average);
    }
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    Upload upload(exec);
    particles::BondOrder order = particles::bond_order(
        exec, rule_.applied(exec, frames.on_device, frames.current, upload), options_);
    Results results{.warning = doubt(exec, frames.current.header, order.valid.view())};
    for (particles::OrderOfDegree& found : order.degrees) {
      const std::array values{&found.q, &found.w, &found.q_average, &found.w_average};
      const auto names = invariant_names(found.degree, frames.current.dimension());
      for (std::size_t kind = 0; kind < values.size(); ++kind) {
        if (values.at(kind)->size() == order.valid.size())
          results.fields[names.at(kind)] = std::move(*values.at(kind));
      }
    }
    results.fields["neighbors"] = std::move(order.neighbors);
    results.fields["valid"] = std::move(order.valid);
    return results;
  }

 private:
  [[nodiscard]] std::string doubt(const Executor& exec, const io::FrameHeader& header,
                                  View<const bool, 1> valid) const {
    const Index invalid = valid.size() - io::count_flags(exec, valid);
    const auto axes = std::span(header.cell.periodic).first(header.cell.dimension);
    // The cells at the edge of an open sample are never valid.
    const bool has_edge = options_.neighbors.voronoi && std::ranges::count(axes, false) > 0;
    if (10 * invalid <= (has_edge ? 9 : 1) * valid.size()) return {};
    const char* question = options_.neighbors.is_by_cutoff() ? "is the cutoff too short?"
                           : has_edge                        ? "do all cells reach an open face?"
                                      : "do particles coincide, or face a vacuum?";
    return warning_of(header,
                      {concat("has ", invalid, " of ", valid.size(),
                              " particles without bond order (marked invalid; ", question, ")")});
  }

  NeighborRule rule_;
  std::vector<Index> degrees_;
  particles::OrderOptions options_;
};

}  // namespace

std::unique_ptr<Analysis> order_analysis() { return std::make_unique<OrderAnalysis>(); }

}  // namespace amorpha::workflow
