#include <algorithm>
#include <amorpha/core/error.hpp>
#include <amorpha/random/elementary.hpp>
#include <cctype>

#include "evolve/rule_set.hpp"

namespace amorpha::evolve {
namespace {

constexpr std::string_view known_rules = "mini2018 or mini2021";

std::vector<double> sampled(const std::vector<Gaussian>& gaussians) {
  std::vector<double> target;
  for (int i = 0; i < samples; ++i) {
    const double x = static_cast<double>(i) / samples;
    double sum = 0.0;
    for (const auto& [height, center, width] : gaussians) {
      sum += height * random::exp(-(x - center) * (x - center) / (2 * width * width));
    }
    target.push_back(std::clamp(sum, 0.0, 1.0));
  }
  return target;
}

}  // namespace

RuleSet rule_set(Rules rules) {
  if (rules == Rules::mini2018) {
    return {.default_w_max = 0.03,
            .default_k = 100,
            .max_codons = 64,
            .transcript_origin = 21,
            .clamps_corners = true,
            .sums_trapezoids = true,
            .draws_per_flip = 2,
            .freezes_first_cell = true};
  }
  require(rules == Rules::mini2021, "evolve: the rules must be set to ", known_rules);
  return {.default_w_max = 0.1,
          .default_k = 1000,
          .max_codons = 52,
          .transcript_origin = 0,
          .clamps_corners = false,
          .sums_trapezoids = false,
          .draws_per_flip = 1,
          .freezes_first_cell = false};
}

std::string_view name_of(Rules rules) {
  require(rules == Rules::mini2018 || rules == Rules::mini2021, "evolve: the rules must be set to ",
          known_rules);
  return rules == Rules::mini2018 ? "mini2018" : "mini2021";
}

Rules rules_named(std::string_view name) {
  const auto lower = [](unsigned char c) { return static_cast<char>(std::tolower(c)); };
  for (const Rules rules : {Rules::mini2018, Rules::mini2021}) {
    if (std::ranges::equal(name, name_of(rules), {}, lower)) return rules;
  }
  throw InvalidArgument(concat("evolve: the rules are '", name, "', but must be ", known_rules));
}

Model completed(Model model) {
  const RuleSet rules = rule_set(model.rules);
  const double w_max = model.w_max.value_or(rules.default_w_max);
  const double k = model.k.value_or(rules.default_k);
  require(w_max > 0.0 && w_max <= 1.0, "evolve: w_max is ", w_max,
          ", but must be above 0 and at most 1");
  require(k >= 0.0 && std::isfinite(k), "evolve: the selection strength k is ", k,
          ", but must be finite and not negative");
  model.w_max = w_max;
  model.k = k;
  for (const auto& [height, center, width] : model.gaussians) {
    require(std::abs(height) <= 1e6 && std::abs(center) <= 1e6 && width >= 1e-9 && width <= 1e6,
            "evolve: a Gaussian has the height ", height, ", center ", center, " and width ", width,
            ", but each must be within 1e6 of 0, and the width at least 1e-9");
  }
  if (model.target.empty()) model.target = sampled(model.gaussians);
  require(model.target.size() == samples, "evolve: the target has ", model.target.size(),
          " samples, but must have ", samples);
  for (const double value : model.target) {
    require(value >= 0.0 && value <= 1.0, "evolve: a sample of the target is ", value,
            ", but must be 0 to 1");
  }
  return model;
}

}  // namespace amorpha::evolve
