#include "particles/dynamics/lag_sums.hpp"

#include <amorpha/core/spelling.hpp>
#include <map>

#include "core/cpu_bin_counts.hpp"
#include "particles/dynamics/pair_kernels_impl.hpp"

namespace amorpha::particles {

extern template struct PairKernels<Cuda>;

namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

Motion motion_of(const LagPair& pair) {
  const TracedFrame& target = *pair.target;
  return {.size = pair.origin->size(),
          .types = pair.origin->types.data(),
          .from = pair.origin->coordinates.data(),
          .to = target.coordinates.data(),
          .drift = target.centroid - pair.origin->centroid,
          .map = head<3>(target.header.map),
          .is_mapped = target.header.map != identity<max_dimension>()};
}

double relaxation_time_of(const std::vector<double>& time, const std::vector<double>& fs) {
  constexpr double level = 1.0 / std::numbers::e;
  std::optional<std::size_t> above;
  for (std::size_t k = 0; k < fs.size(); ++k) {
    if (fs[k] > level) above = k;
    if (!(fs[k] <= level)) continue;
    if (!above) break;
    const double share = (fs[*above] - level) / (fs[*above] - fs[k]);
    return time[*above] * std::pow(time[k] / time[*above], share);
  }
  return no_value;
}

}  // namespace

void find_centroids(const Executor& exec, TracedFrames frames) {
  if (frames.empty()) return;
  std::vector<Planes> arrays;
  for (const auto& frame : frames) arrays.push_back({frame->coordinates.data(), frame->size()});
  const int dimension = frames.front()->header.stored.dimension;
  const std::vector<Vector<3>> means = dispatch(exec, [&]<class Backend>(Backend backend) {
    return PairKernels<Backend>::means(backend, dimension, arrays);
  });
  for (std::size_t k = 0; k < frames.size(); ++k) frames[k]->centroid = means[k];
}

void LagSums::Moments::add(const MotionSums& origin) {
  if (origin.count == 0.0) return;
  sums.merge(origin);
  const double share = origin.overlapping / origin.count;
  const double deviation = share - mean_overlap;
  mean_overlap += deviation / static_cast<double>(++origins);
  overlap_spread += deviation * (share - mean_overlap);
}

void LagSums::Histogram::widen_for(double length) {
  int doublings = 0;
  for (; length / width >= static_cast<double>(counts.size()); width *= 2.0) ++doublings;
  for (std::size_t bin = 1; bin < counts.size() && doublings > 0; ++bin)
    counts[bin >> std::min(doublings, 31)] += std::exchange(counts[bin], 0);
}

LagSums::LagSums(const Cell& first, std::size_t lags, const DynamicsOptions& options)
    : probe_{first.dimension, std::max(options.types, 1),
             (options.q / std::numbers::pi) * (options.q / std::numbers::pi),
             options.overlap * options.overlap},
      types_(options.types),
      has_cages_(options.cage.has_value()),
      moments_(lags, std::vector<Moments>(static_cast<std::size_t>(types_) + 1)) {
  for (int a = 0; a < first.dimension && options.affine == AffineSpan::fit; ++a) {
    if (first.periodic[a]) continue;
    if (!fitted_normals_) fitted_normals_.emplace();
    (*fitted_normals_)[a] = first.vectors[a];
  }
  if (!options.van_hove) return;
  const auto [bins, rmax] = *options.van_hove;
  adapts_bins_ = rmax == 0.0;
  // Anything shorter is rounding.
  const double finest = std::ldexp(1.0, std::ilogb(options.overlap) - 40);
  histograms_.assign(lags, {adapts_bins_ ? finest : rmax / bins, std::vector<Index>(bins)});
}

bool LagSums::is_written_out(const LagPair& pair) const {
  return has_cages_ || fitted_normals_ ||
         pair.origin->header.roster != pair.target->header.roster ||
         pair.origin->size() != pair.target->size();
}

void LagSums::add(const Executor& exec, std::span<const LagPair> pairs) {
  // What is written out should stay in the CPU's cache, and fill a GPU.
  const Index most_written = exec.is_cuda() ? Index{1} << 22 : Index{exec.threads()} << 17;
  while (!pairs.empty()) {
    std::size_t count = 0;
    for (Index written = 0; count < pairs.size() && written < most_written; ++count)
      written += is_written_out(pairs[count]) ? pairs[count].origin->size() : 0;
    dispatch(exec, [&](auto backend) { add_batch(backend, pairs.first(count)); });
    pairs = pairs.subspan(count);
  }
}

template <class Backend>
void LagSums::add_batch(Backend backend, std::span<const LagPair> pairs) {
  using Kernels = PairKernels<Backend>;
  std::vector<Motion> motions(pairs.size());
  std::vector<FramePairing> written;
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    motions[k] = motion_of(pairs[k]);
    if (is_written_out(pairs[k]))
      written.push_back({pairs[k].origin, pairs[k].target, &motions[k]});
  }
  const Array<double, 1> squares =
      Kernels::write_out(backend, probe_.dimension, fitted_normals_, written);
  const std::vector<MotionSums> sums = Kernels::sums(backend, probe_, motions);

  std::map<std::size_t, std::vector<Motion>> to_bin;
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    const auto by_type = std::span(sums).subspan(k * probe_.types, probe_.types);
    MotionSums all;
    for (const MotionSums& part : by_type) all.merge(part);
    if (all.count < 2.0) continue;  // A lone particle is its own drift.
    if (!(all.largest_square * probe_.wave_scale < 1e28)) {
      throw InvalidArgument(concat(pairs[k].target->name,
                                   ": a displacement is over 1e13 wavelengths, ",
                                   "so its phase has no digits; choose a smaller ", spelled("q")));
    }
    std::vector<Moments>& moments = moments_[pairs[k].lag];
    moments[0].add(all);
    for (int type = 0; type < types_; ++type) moments[type + 1].add(by_type[type]);
    if (!histograms_.empty()) to_bin[pairs[k].lag].push_back(motions[k]);
  }
  for (const auto& [lag, some] : to_bin) {
    Histogram& histogram = histograms_[lag];
    if (adapts_bins_) histogram.widen_for(std::sqrt(moments_[lag][0].sums.largest_square));
    const std::vector<Index> counts =
        Kernels::histogram(backend, probe_.dimension, some,
                           static_cast<int>(histogram.counts.size()), histogram.width);
    std::ranges::transform(histogram.counts, counts, histogram.counts.begin(), std::plus());
  }
}

Dynamics LagSums::result(const Timeline& timeline) const {
  Dynamics found;
  found.clock = timeline.clock();
  std::vector<DynamicsCurves> curves(static_cast<std::size_t>(types_) + 1);
  const double gaussian = probe_.dimension / (probe_.dimension + 2.0);
  for (std::size_t lag = 0; lag < moments_.size(); ++lag) {
    const Moments& all = moments_[lag][0];
    if (all.origins == 0) continue;
    found.lag.push_back(timeline.lags()[lag]);
    found.time.push_back(static_cast<double>(found.lag.back()) * found.clock.time);
    found.origins.push_back(all.origins);
    for (std::size_t k = 0; k < curves.size(); ++k) {
      const auto& [count, sums, mean_overlap, overlap_spread] = moments_[lag][k];
      const auto origins = static_cast<double>(count);
      const auto put = [&, exists = count > 0](std::vector<double>& curve, double value) {
        curve.push_back(exists && !std::isnan(value) ? value : no_value);
      };
      const double msd = sums.squares / sums.count;
      put(curves[k].msd, msd);
      put(curves[k].alpha2, gaussian * (sums.fourth_powers / sums.count) / (msd * msd) - 1.0);
      put(curves[k].fs, sums.waves / sums.count);
      put(curves[k].overlap, mean_overlap);
      put(curves[k].chi4, (sums.count / origins) * (overlap_spread / origins));
    }
    if (histograms_.empty()) continue;
    const auto& [width, counts] = histograms_[lag];
    std::vector<double>& density = found.van_hove.emplace_back(VanHove{width, {}}).probability;
    for (const Index count : counts)
      density.push_back(static_cast<double>(count) / (all.sums.count * width));
    while (adapts_bins_ && density.back() == 0.0) density.pop_back();
  }
  require(!found.lag.empty(), "no two frames that are a lag apart have two particles in common");
  for (DynamicsCurves& each : curves)
    each.relaxation_time = relaxation_time_of(found.time, each.fs);
  found.all = curves.front();
  found.partial.assign(curves.begin() + 1, curves.end());
  return found;
}

}  // namespace amorpha::particles
