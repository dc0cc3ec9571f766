#pragma once

#include <amorpha/core/config.hpp>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace amorpha::evolve {

enum class Rules : std::uint8_t {
  mini2018 = 1,  ///< mini-Aevol of November 2018.
  mini2021 = 2,  ///< Its successor, micro-aevol, of November 2021.
};

[[nodiscard]] std::string_view name_of(Rules rules);
/// In any letter case. @throws InvalidArgument
[[nodiscard]] Rules rules_named(std::string_view name);

/// Phenotypes and targets are sampled at x = i / 300.
inline constexpr int samples = 300;

/// height · exp(−(x − center)² / 2 width²).
struct Gaussian {
  double height = 0.0;
  double center = 0.0;
  double width = 0.0;

  friend bool operator==(const Gaussian&, const Gaussian&) = default;
};

/// How a genome is scored.
struct Model {
  Rules rules{};                  ///< Required.
  std::optional<double> w_max{};  ///< The widest triangle's half-base. Default: the rule set's.
  std::optional<double> k{};      ///< Fitness is exp(−k · error). Default: the rule set's.
  /// The target is their sum, clamped to [0, 1].
  std::vector<Gaussian> gaussians{{1.2, 0.52, 0.12}, {-1.4, 0.5, 0.07}, {0.3, 0.8, 0.03}};
  std::vector<double> target{};  ///< If not empty, the target's samples, in place of that sum.

  friend bool operator==(const Model&, const Model&) = default;
};

/// The model with `w_max`, `k` and `target` filled in.
/// @throws InvalidArgument if a value is out of range.
[[nodiscard]] Model completed(Model model);

}  // namespace amorpha::evolve
