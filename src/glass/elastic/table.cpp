#include "glass/elastic/table.hpp"

#include <algorithm>
#include <cmath>

#include "glass/elastic/spline.hpp"

namespace amorpha::glass {
namespace {

/// At the last point, the polynomial through the `count` points before it.
double extrapolated(const std::vector<double>& x, const std::vector<double>& y, std::size_t count) {
  const std::size_t last = x.size() - 1;
  double sum = 0.0;
  for (std::size_t k = last - count; k < last; ++k) {
    double term = y[k];
    for (std::size_t m = last - count; m < last; ++m) {
      if (m != k) term *= (x[last] - x[m]) / (x[k] - x[m]);
    }
    sum += term;
  }
  return sum;
}

/// Replaces a last row of zeros that the rows before it clearly do not lead to: the force jumps,
/// or it reaches 0 sooner, which is then the cutoff.
void continue_to_last_row(Tabulated::Pair& table) {
  const std::vector<double>& r = table.r;
  const double force = extrapolated(r, table.force, 4);
  const double uncertainty = std::abs(force - extrapolated(r, table.force, 3));
  if (std::abs(force) <= 4.0 * uncertainty) return;
  table.energy.back() = extrapolated(r, table.energy, 4);
  table.force.back() = force;
  if (const double before = table.force.end()[-2]; before * force < 0.0) {
    table.cutoff =
        std::min(table.cutoff, std::lerp(r.end()[-2], r.back(), before / (before - force)));
  }
}

}  // namespace

Tabulated::Pair without_zero_tail(Tabulated::Pair table) {
  constexpr std::size_t fewest_rows = 4;
  const std::size_t given = table.r.size();
  std::size_t live = given;
  while (live > 0 && table.energy[live - 1] == 0.0 && table.force[live - 1] == 0.0) --live;
  const std::size_t rows = std::clamp(live + 1, fewest_rows, given);
  for (auto* column : {&table.r, &table.energy, &table.force}) column->resize(rows);
  if (table.cutoff == 0.0 || table.cutoff > table.r.back()) table.cutoff = table.r.back();
  if (live < given && live >= fewest_rows) continue_to_last_row(table);

  const std::array<double, 2> found = end_slopes(table.r, table.force);
  if (!table.force_slopes) table.force_slopes = found;
  if (rows < given) table.force_slopes->back() = found.back();
  return table;
}

// Judged beside the largest force in the outer half of the range, as the core's says little.
bool force_jumps_at_cutoff(const Tabulated::Pair& given) {
  validate(Tabulated{{given}});
  const Tabulated::Pair table = without_zero_tail(given);
  const std::vector<double>& r = table.r;
  const auto last = static_cast<std::size_t>(std::ranges::lower_bound(r, table.cutoff) - r.begin());
  double largest = 0.0;
  for (std::size_t k = last / 2; k <= last; ++k) {
    largest = std::max(largest, std::abs(table.force[k]));
  }
  const double share = (table.cutoff - r[last - 1]) / (r[last] - r[last - 1]);
  return std::abs(std::lerp(table.force[last - 1], table.force[last], share)) > 1e-3 * largest;
}

std::string force_jump_warning(const Potential& potential) {
  const auto warn_of_first = [](const auto& pairs, auto jumps) {
    const auto found = std::ranges::find_if(pairs, jumps);
    if (found == pairs.end()) return std::string();
    return concat("pairs[", found - pairs.begin(),
                  "]: the force jumps at the cutoff; the moduli leave that out, so they may "
                  "differ from those at a finite strain");
  };
  if (const auto* tables = std::get_if<Tabulated>(&potential))
    return warn_of_first(tables->pairs, force_jumps_at_cutoff);
  const auto* plain = std::get_if<LennardJones>(&potential);
  if (plain == nullptr || plain->truncation == LennardJones::Truncation::shifted_force) return "";
  // At 2^(1/6) σ, as for Weeks, Chandler and Andersen, the force vanishes by itself.
  return warn_of_first(plain->pairs, [](const LennardJones::Pair& pair) {
    const double sixth = std::pow(pair.sigma / pair.cutoff, 6);
    return pair.epsilon != 0.0 && std::abs(sixth * (1.0 - 2.0 * sixth)) > 1e-4;
  });
}

}  // namespace amorpha::glass
