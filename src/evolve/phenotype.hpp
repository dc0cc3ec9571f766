#pragma once

#include "core/team.hpp"
#include "evolve/genes.hpp"
#include "evolve/strand.hpp"

namespace amorpha::evolve {

/// Room that a team shares.
struct Curves {
  std::array<double, samples> activation;
  std::array<double, samples> inhibition;
};

/// A sum of triangles at 300 samples. Each sample belongs to one lane.
class SampledPhenotype {
 public:
  AMORPHA_HD SampledPhenotype(WarpTeam team, Curves& curves) : team_(team), curves_(&curves) {
    for (int i = team.rank(); i < samples; i += WarpTeam::size) {
      curves.activation[i] = 0.0;
      curves.inhibition[i] = 0.0;
    }
  }

  AMORPHA_HD void add(const Protein& protein, const RuleSet& rules) {
    double* curve = (protein.h > 0 ? curves_->activation : curves_->inhibition).data();
    const double height = protein.h * protein.concentration;
    const auto left = static_cast<int>((protein.m - protein.w) * samples);
    const auto apex = static_cast<int>(protein.m * samples);
    const auto right = static_cast<int>((protein.m + protein.w) * samples);
    if (!rules.clamps_corners) {
      add_side(curve, left, apex, left, apex, height);
      add_side(curve, apex, right, right, apex, height);
    } else if (protein.w >= 1e-15 && (protein.h >= 1e-15 || protein.h <= -1e-15)) {
      add_squeezed(curve, on_axis(left), on_axis(apex), on_axis(right), height);
    }
  }

  /// Gives the metabolic error, and leaves the phenotype in `activation`.
  AMORPHA_HD double finish(const double* target, const RuleSet& rules) {
    double* phenotype = curves_->activation.data();
    double* terms = curves_->inhibition.data();
    for (int i = team_.rank(); i < samples; i += WarpTeam::size) {
      const double activation = phenotype[i] < 1.0 ? phenotype[i] : 1.0;
      const double inhibition = terms[i] > -1.0 ? terms[i] : -1.0;
      const double sum = activation + inhibition;
      const double raised = sum > 0.0 ? sum : 0.0;
      phenotype[i] = raised < 1.0 ? raised : 1.0;
    }
    team_.sync();
    const auto gap = [=](int i) { return std::abs(phenotype[i] - target[i]); };
    const int count = rules.sums_trapezoids ? samples - 1 : samples;
    if (rules.sums_trapezoids) {
      for (int i = team_.rank(); i < count; i += WarpTeam::size) {
        terms[i] = (gap(i) + gap(i + 1)) / (2 * samples);
      }
    } else {
      for (int i = team_.rank(); i < count; i += WarpTeam::size) terms[i] = gap(i) / samples;
    }
    team_.sync();
    double error = 0.0;
    for (int i = 0; i < count; ++i) error += terms[i];
    team_.sync();
    return error;
  }

 private:
  AMORPHA_HD static int on_axis(int i) { return i < 0 ? 0 : (i < samples ? i : samples - 1); }

  /// Over [begin, end), the line that is 0 at `foot` and `height` at `apex`.
  AMORPHA_HD void add_side(double* curve, int begin, int end, int foot, int apex, double height) {
    if (begin == end) return;
    const double slope = height / (apex - foot);
    const int last = end < samples ? end : samples;
    for (int i = team_.first_own(begin > 0 ? begin : 0); i < last; i += WarpTeam::size) {
      curve[i] += slope * i + (-foot * slope);
    }
  }

  AMORPHA_HD void add_squeezed(double* curve, int left, int apex, int right, double height) {
    for (int i = team_.first_own(left + 1); i < apex; i += WarpTeam::size) {
      curve[i] += (height / (apex - left)) * (i - left);
    }
    if (team_.first_own(apex) == apex) curve[apex] += height;
    for (int i = team_.first_own(apex + 1); i < right; i += WarpTeam::size) {
      curve[i] += height - (height / (right - apex)) * (i - apex);
    }
  }

  WarpTeam team_;
  Curves* curves_;
};

}  // namespace amorpha::evolve
