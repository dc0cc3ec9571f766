#pragma once

#include <algorithm>
#include <deque>
#include <ranges>

#include "glass/elastic/relax_impl.hpp"

namespace amorpha::glass {

/// The two-loop recursion of L-BFGS, on the inner products of the history and not on its vectors.
class CurvatureMemory {
 public:
  /// The vector of the history that the next step takes.
  [[nodiscard]] int free_place() {
    if (order_.size() == wide_panel) order_.pop_front();
    int place = 0;
    while (std::ranges::find(order_, place) != order_.end()) ++place;
    return place;
  }

  /// A vector's product with the new y is the change of that with the gradient.
  void record(int place, const std::vector<double>& judged) {
    for (int k = 0; k < wide_panel; ++k) {
      const double s_g = k == place ? judged[Judged::s_g] : judged[k];
      const double y_g = k == place ? judged[Judged::y_g] : judged[wide_panel + k];
      s_y_[k][place] = s_g - std::exchange(s_g_[k], s_g);
      y_y_[k][place] = y_y_[place][k] = y_g - std::exchange(y_g_[k], y_g);
    }
    s_y_[place][place] = judged[Judged::s_y];
    y_y_[place][place] = judged[Judged::y_y];
    if (s_y_[place][place] > 0.0) {
      order_.push_back(place);
      compliance = s_y_[place][place] / y_y_[place][place];
    } else {  // Downward curvature, along which longer steps are safe.
      order_.clear();
      compliance = std::min(2.0 * compliance, 1e100);
    }
  }

  void forget() { order_.clear(); }

  [[nodiscard]] DirectionWeights weights() const {
    DirectionWeights result{};
    Vector<wide_panel> of_y{};
    for (const int i : std::views::reverse(order_)) {
      of_y[i] = (s_g_[i] - dot(of_y, s_y_[i])) / s_y_[i][i];
    }
    for (const int i : order_) {
      double slope = compliance * (y_g_[i] - dot(of_y, y_y_[i]));
      for (int k = 0; k < wide_panel; ++k) slope -= result[k] * s_y_[k][i];
      result[i] = slope / s_y_[i][i] - of_y[i];
      result[wide_panel + i] = compliance * of_y[i];
    }
    result.back() = -compliance;
    return result;
  }

  double compliance = 0.0;  ///< The inverse curvature outside the history.

 private:
  std::deque<int> order_;  ///< The oldest first.
  Vector<wide_panel> s_g_{}, y_g_{};
  Matrix<wide_panel> s_y_{}, y_y_{};
};

}  // namespace amorpha::glass
