#pragma once

#include <amorpha/core/config.hpp>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace amorpha::evolve {

/// The version of the Aevol model.
enum class Rules : std::uint8_t {
  mini2018 = 1,  ///< mini-Aevol of November 2018.
  mini2021 = 2,  ///< Its successor, micro-aevol, of November 2021.
  aevol5 = 3,    ///< The standard model of Aevol 5.0. The other two are the reduced rule sets.
};

/// The name of a rule set, such as "aevol5".
[[nodiscard]] std::string_view name_of(Rules rules);
/// The rule set with this name, in any letter case.
/// @throws InvalidArgument if there is none.
[[nodiscard]] Rules rules_named(std::string_view name);

/// A sampled phenotype has its values at x = i / 300.
inline constexpr int samples = 300;
inline constexpr Index max_sampling = 100'000;
inline constexpr Index max_gaussians = 1000;

/// One term of the target: height · exp(−(x − center)² / 2 width²).
struct Gaussian {
  double height = 0.0;
  double center = 0.0;
  double width = 0.0;

  friend bool operator==(const Gaussian&, const Gaussian&) = default;
};

/// How a genome is scored.
struct Model {
  Rules rules = Rules::aevol5;
  std::optional<double> w_max{};  ///< The widest triangle's half-base. Default: the rule set's.
  std::optional<double> k{};      ///< Fitness is exp(−k · error). Default: the rule set's.
  /// The target is their sum, clamped to [0, 1].
  std::vector<Gaussian> gaussians{{1.2, 0.52, 0.12}, {-1.4, 0.5, 0.07}, {0.3, 0.8, 0.03}};
  /// Under the reduced rule sets: if not empty, the target's samples, in place of that sum.
  std::vector<double> target{};

  // Only aevol5 can change these.
  Index sampling = samples;  ///< The target is exact at x = i / sampling, and straight between.
  Index fuzzy_flavor = 0;    ///< 0 for a piecewise linear phenotype; 1 for 300 samples.
  /// Where phenotype and target cross between two points, Aevol lets the two lobes cancel.
  bool true_area = false;

  friend bool operator==(const Model&, const Model&) = default;
};

/// The model with `w_max`, `k` and, under the reduced rule sets, `target` filled in.
/// @throws InvalidArgument if a value is out of range.
[[nodiscard]] Model completed(Model model);

}  // namespace amorpha::evolve
