#pragma once

// Sets of long vectors, stored in panels of 4 or 8 whose entries lie side by side. One pass over
// the Hessian then serves a whole panel.

#include <amorpha/core/array.hpp>

#include "glass/elastic/dense.hpp"

namespace amorpha::glass {

inline constexpr int narrow_panel = 4;
inline constexpr int wide_panel = 8;

/// Borrows (count, lines, width) numbers. Line dim · slot + a is axis a of a particle.
struct Panels {
  double* data = nullptr;
  Index count = 0;
  Index lines = 0;
  int width = 0;

  [[nodiscard]] Index vectors() const { return count * width; }
  [[nodiscard]] Index size() const { return count * lines * width; }
  [[nodiscard]] AMORPHA_HD double* at(Index panel, Index line) const {
    return data + (panel * lines + line) * width;
  }
  [[nodiscard]] Panels part(Index first, Index panels = 1) const {
    return {at(first, 0), panels, lines, width};
  }
};

/// Owns panels, which start on a cache line and as zeros.
class PanelStore {
 public:
  PanelStore() = default;
  PanelStore(const Executor& exec, Index count, Index lines, int width);

  [[nodiscard]] Panels all() const { return panels_; }
  [[nodiscard]] Panels part(Index first, Index panels = 1) const {
    return panels_.part(first, panels);
  }

 private:
  Array<double, 1> numbers_;
  Panels panels_;
};

/// aᵀ b, summed in the same order on every device. The widths may differ.
[[nodiscard]] Dense gram(const Executor& exec, const Panels& a, const Panels& b);

/// out = base + a c, where c is padded with zeros and `base` may be empty or `out`. `a` is apart
/// from `out`.
void combine(const Executor& exec, const Panels& base, const Panels& a, const Dense& c,
             const Panels& out);

void copy(const Executor& exec, const Panels& from, const Panels& to);

/// The sum of each column, in the same order on every device. The last `maxima` columns give their
/// greatest entry instead, or 0.
[[nodiscard]] std::vector<double> column_sums(const Executor& exec, Array<double, 2> terms,
                                              Index maxima = 0);

}  // namespace amorpha::glass
