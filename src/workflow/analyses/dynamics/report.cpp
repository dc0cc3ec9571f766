#include "workflow/analyses/dynamics/report.hpp"

#include <amorpha/core/spelling.hpp>
#include <amorpha/io/table_writer.hpp>
#include <cmath>
#include <numbers>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

using particles::Clock;
using particles::Dynamics;
using particles::DynamicsCurves;

/// Times that only count steps or frames are repeated under that name, so that no reader gives them
/// a unit.
Table with_counted_time(Table table, const Clock& clock, const std::vector<double>& times) {
  if (clock.unit != Clock::Unit::time)
    table.columns.push_back({clock.unit == Clock::Unit::steps ? "steps" : "frames", times});
  return table;
}

Table curves_table(const Dynamics& found, const Partials& partials) {
  constexpr std::array curves{
      std::pair{"msd", &DynamicsCurves::msd}, std::pair{"alpha2", &DynamicsCurves::alpha2},
      std::pair{"fs", &DynamicsCurves::fs}, std::pair{"overlap", &DynamicsCurves::overlap},
      std::pair{"chi4", &DynamicsCurves::chi4}};
  Table table{"dynamics",
              Shape::curve,
              {{"lag", found.lag}, {"time", found.time}, {"origins", found.origins}}};
  for (const auto& [name, curve] : curves) table.columns.push_back({name, found.all.*curve});
  for (const auto& [name, curve] : curves) {
    for (std::size_t type = 0; type < found.partial.size(); ++type)
      partials.add_column(table, name, type, found.partial[type].*curve);
  }
  return with_counted_time(std::move(table), found.clock, found.time);
}

Table relaxation_table(const Dynamics& found, const particles::DynamicsOptions& options,
                       const Partials& partials) {
  std::vector<std::string> types{"all"};
  std::vector<double> times{found.all.relaxation_time};
  for (std::size_t type = 0; type < found.partial.size(); ++type) {
    types.push_back(partials.name_of(type));
    times.push_back(found.partial[type].relaxation_time);
  }
  return {"relaxation",
          Shape::curve,
          {{"type", types},
           {"relaxation_time", times},
           {"q", std::vector(times.size(), options.q)},
           {"overlap_length", std::vector(times.size(), options.overlap)}}};
}

Table van_hove_table(const Dynamics& found) {
  std::vector<Index> lags;
  std::vector<double> times;
  std::vector<double> lengths;
  std::vector<double> densities;
  for (std::size_t k = 0; k < found.van_hove.size(); ++k) {
    const auto& [width, probability] = found.van_hove[k];
    for (std::size_t bin = 0; bin < probability.size(); ++bin) {
      lags.push_back(found.lag[k]);
      times.push_back(found.time[k]);
      lengths.push_back((static_cast<double>(bin) + 0.5) * width);
      densities.push_back(probability[bin]);
    }
  }
  Table table{"van_hove",
              Shape::curve,
              {{"lag", lags}, {"time", times}, {"r", lengths}, {"probability", densities}}};
  return with_counted_time(std::move(table), found.clock, times);
}

std::string describe_clock(const Clock& clock) {
  const std::string steps = counted(clock.steps, "step");
  const std::string time = "a time of " + io::format_real(clock.time, 6);
  std::string text;
  if (!clock.is_even) {
    text = concat("the frames are unevenly spaced, so they are paired by their difference in ",
                  clock.steps > 0 ? "step" : "time", "; ");
  }
  text += "a lag of 1 is ";
  if (clock.unit == Clock::Unit::time)
    return text + (clock.steps > 0 ? steps + ", or " : "") + time;
  return concat(text, clock.steps > 0 ? steps : "one frame", ", and time counts ",
                clock.unit == Clock::Unit::steps ? "steps" : "the input's frames", " unless ",
                spelled("timestep"), " is given");
}

std::string describe_relaxation(const Dynamics& found, const DynamicsCurves& curves) {
  if (!std::isnan(curves.relaxation_time)) return io::format_real(curves.relaxation_time, 4);
  return curves.fs.front() <= 1.0 / std::numbers::e
             ? "below " + io::format_real(found.time.front(), 4)
             : "beyond " + io::format_real(found.time.back(), 4);
}

}  // namespace

std::vector<Table> dynamics_tables(const Dynamics& found, const particles::DynamicsOptions& options,
                                   const Partials& partials) {
  std::vector<Table> tables{curves_table(found, partials),
                            relaxation_table(found, options, partials), van_hove_table(found)};
  tables.front().chosen = {{"q", options.q}, {"overlap", options.overlap}};
  return tables;
}

void report_dynamics(const Dynamics& found, const particles::DynamicsOptions& options,
                     const Partials& partials, const Reporter& reporter) {
  reporter.note(describe_clock(found.clock));
  std::set<Index> missing(options.lags.begin(), options.lags.end());
  for (const Index lag : found.lag) missing.erase(lag);
  if (!missing.empty()) {
    reporter.warn(concat("no pair of frames has the lag ", *missing.begin(),
                         missing.size() > 1 ? concat(" or ", missing.size() - 1, " more of the ",
                                                     spelled("lags"), ", so they are")
                                            : ", so it is",
                         " left out"));
  }
  std::string text =
      "the relaxation time, where fs falls to 1/e, is " + describe_relaxation(found, found.all);
  for (std::size_t type = 0; type < found.partial.size(); ++type) {
    text += concat(type == 0 ? "; for type " : ", for type ", partials.name_of(type), " ",
                   describe_relaxation(found, found.partial[type]));
  }
  reporter.note(text);
}

}  // namespace amorpha::workflow
