#pragma once

#include <amorpha/evolve/model.hpp>

#include "evolve/standard/polyline.hpp"

namespace amorpha::evolve::standard {

/// A completed model's target, in the form that its flavour needs.
struct Target {
  Polyline line;
  std::vector<double> sampled;
  bool true_area;

  explicit Target(const Model& model);
};

}  // namespace amorpha::evolve::standard
