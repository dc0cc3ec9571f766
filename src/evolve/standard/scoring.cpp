#include "evolve/standard/scoring.hpp"

#include <algorithm>
#include <amorpha/random/elementary.hpp>
#include <bit>
#include <tuple>

#include "evolve/phenotype.hpp"
#include "evolve/standard/annotation.hpp"

namespace amorpha::evolve::standard {
namespace {

/// Narrower or lower triangles are left out.
constexpr double least_extent = 1e-15;

std::uint64_t digest_of(const Triangle& triangle) {
  std::uint64_t digest = 0;
  for (const double value : {triangle.m, triangle.w, triangle.height, triangle.cut}) {
    digest = (digest ^ std::bit_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15;
    digest ^= digest >> 32;
  }
  digest *= 0xD6E8FEB86659FD93;
  return digest ^ (digest >> 32);
}

}  // namespace

std::uint64_t Scoring::take(const Annotation& features) {
  triangles_.clear();
  std::uint64_t digest = 0;
  std::array<double, 2> last_points{};  // Short of 1, of the activators' curve and the inhibitors'.
  const auto add = [&](const Gene& gene) {
    const double height = gene.h * (0.2 * gene.fifths);
    if (!gene.functional || gene.w < least_extent || std::abs(height) < least_extent) return;
    const double right = gene.m + gene.w;
    double& last = last_points[height < 0.0 ? 1 : 0];
    last = std::max(last, right < 1.0 ? right : (gene.m < 1.0 ? gene.m : gene.m - gene.w));
    triangles_.push_back({gene.m, gene.w, height, right > 1.0 ? last : 1.0});
    digest += digest_of(triangles_.back());
  };
  for (const int strand : {0, 1}) in_reading_order(features, features.genes, strand, add);
  return digest;
}

double Scoring::error(const Target& target, Evaluation* shown) {
  if (!target.sampled.empty()) return sampled_error(target, shown);
  const Polyline& phenotype = sum_(triangles_);
  if (shown != nullptr) {
    merge_points(phenotype, target.line, [&](double x, double level, double wanted) {
      shown->x.push_back(x);
      shown->phenotype.push_back(std::clamp(level, 0.0, 1.0));
      shown->target.push_back(std::clamp(wanted, 0.0, 1.0));
    });
  }
  return area_between(phenotype, target.line, target.true_area);
}

double Scoring::sampled_error(const Target& target, Evaluation* shown) {
  std::ranges::sort(triangles_, {}, [](const Triangle& t) { return std::tie(t.m, t.w, t.height); });
  const RuleSet rules = rule_set(Rules::aevol5);
  Curves curves;
  SampledPhenotype phenotype(WarpTeam{}, curves);
  for (const Triangle& t : triangles_) {
    phenotype.add({.m = t.m, .w = t.w, .h = t.height, .concentration = 1.0}, rules);
  }
  const double error = phenotype.finish(target.sampled.data(), rules);
  if (shown != nullptr) {
    for (int i = 0; i < samples; ++i) shown->x.push_back(static_cast<double>(i) / samples);
    shown->phenotype.assign(curves.activation.begin(), curves.activation.end());
    shown->target = target.sampled;
  }
  return error;
}

Evaluation describe(const Genome& genome, const Model& model) {
  const Bits bits(genome);
  Annotation features;
  annotate(bits.strand(), *model.w_max, {}, {}, features);
  Evaluation result;
  for (const int strand : {0, 1}) {
    const auto reported = [&](int position) {
      return bits.strand().wrapped(strand == 0 ? position : -1 - position);
    };
    in_reading_order(features, features.rnas, strand, [&](const Transcription& rna) {
      result.rnas.push_back({strand, reported(rna.position - promoter_size), rna.length,
                             1.0 - (5 - rna.fifths) / 5.0, rna.is_coding});
    });
    in_reading_order(features, features.genes, strand, [&](const Gene& gene) {
      result.proteins.push_back({strand, reported(gene.position), gene.codons, gene.m, gene.w,
                                 gene.h, 0.2 * gene.fifths, gene.functional});
    });
  }
  Scoring scoring;
  scoring.take(features);
  result.metabolic_error = scoring.error(Target(model), &result);
  result.fitness = random::exp(-*model.k * result.metabolic_error);
  return result;
}

}  // namespace amorpha::evolve::standard
