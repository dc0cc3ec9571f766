#include <algorithm>
#include <amorpha/workflow/analysis.hpp>

#include "io/frame_arrays.hpp"

namespace amorpha::workflow {

void Declaration::output(Output declared) {
  constexpr std::array shared_results{"fields", "summary", "profile"};
  Output& added = outputs.emplace_back(std::move(declared));
  if (added.product <= Product::profile) {
    added.result = shared_results.at(static_cast<std::size_t>(added.product));
  }
  options.group("Output");
  options.add(added.option, &added.path, "FILE", added.help);
}

void Declaration::output_particles() {
  output({"output", Product::fields,
          ".dump, .lammpstrj, .csv, .xyz or .txt, also .gz or .zst; .gsd; - for stdout"});
}

void Declaration::output_fields() {
  output_particles();
  output({"summary", Product::summary, "One row of statistics for each frame"});
  output_profile();
}

void Declaration::output_profile() {
  output({"profile-output", Product::profile,
          "The slabs (default: the output's name, ending in .profile.csv)"});
  options.find("profile-output")->needs("profile");
}

void Declaration::output_table(std::string option, std::string result, const std::string& help,
                               std::vector<std::string> signature) {
  output({std::move(option), Product::table,
          help + ": .csv or .txt, also .gz or .zst; - for stdout", std::move(result),
          std::move(signature)});
}

void Declaration::output_rows(std::string option, std::string result, const std::string& help,
                              std::vector<std::string> signature) {
  output_table(std::move(option), std::move(result), help, std::move(signature));
  outputs.back().product = Product::rows;
}

particles::Frame Upload::operator()(const io::Snapshot& snapshot, bool with_ids) {
  particles::Frame frame = snapshot.view();
  frame.positions = (*this)(snapshot.positions.view());
  frame.ids = (*this)(with_ids ? frame.ids : decltype(frame.ids){});
  frame.types = {};
  frame.diameters = (*this)(frame.diameters);
  frame.images = (*this)(frame.images);
  return frame;
}

View<const bool, 1> Upload::counted_particles(const Frames& frames, const Results& results) {
  const auto field = results.fields.find("valid");
  View<const bool, 1> valid;
  if (field != results.fields.end()) valid = std::get<Array<bool, 1>>(field->second).view();
  if (!valid.empty() && !frames.reported.empty())
    return (*this)(io::both_flags(exec_, (*this)(valid), (*this)(frames.reported)));
  if (!valid.empty() || !frames.reported.empty())
    return (*this)(valid.empty() ? frames.reported : valid);
  Array<bool, 1> all(exec_.host(), {frames.current.size()});
  std::fill_n(all.data(), all.size(), true);
  return (*this)(std::move(all));
}

}  // namespace amorpha::workflow
