#include "workflow/frames/reading_options.hpp"

#include <amorpha/core/spelling.hpp>
#include <amorpha/particles/time_average.hpp>
#include <charconv>
#include <cmath>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

bool is_finite(double value) { return std::isfinite(value); }

void declare_reference(Options& options, Reading& reading) {
  const auto read = [&](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, reading.reference_frame);
    if (stop != end || error != std::errc()) reading.reference_file = text;
  };
  const auto record = [&] {
    return reading.reference_file.empty() ? std::to_string(reading.reference_frame) : "a file";
  };
  options.add("reference", read, record, "K|FILE",
              "Compare with frame K (default 0) or another file");
  options.add("lag", &reading.lag, "K", "Compare each frame with the one K before it")
      .at_least(1)
      .excludes("reference");
}

void declare_flips(Options& options, std::optional<io::FlipEvidence>& flips) {
  options.choice("flips", flips,
                 {{"auto", io::FlipEvidence::automatic},
                  {"particles", io::FlipEvidence::particles},
                  {"cells", io::FlipEvidence::cells},
                  {"none", std::nullopt}},
                 "What shows a box flip; none takes cells as stored");
}

void declare_average(Options& options, Reading& reading) {
  options
      .add("average", &reading.average, "N",
           "Average positions over windows of N frames, against thermal noise")
      .within(1, particles::max_window);
  // An analysis may have options of these names too, and then both get the value.
  Option& match = options.choice("match", reading.match,
                                 {{"id", particles::Match::id}, {"row", particles::Match::row}},
                                 "Insist on how a window's particles are matched");
  if (reading.tracks_particles()) {
    match.recorded_as();  // The analysis records its own.
    return;
  }
  options.choice(
      "images", reading.images,
      {{"recorded", particles::Images::recorded}, {"nearest", particles::Images::nearest}},
      "Follow xu and image flags within a window, or ignore them");
  declare_flips(options, reading.window_flips);
}

void declare_frames(Options& options, FrameSlice& frames) {
  const auto read = [&](const std::string& text) {
    try {
      frames = FrameSlice::parse(text);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(concat(spelled("frames"), ": ", error.what()));
    }
  };
  const auto record = [&] {
    const auto bound = [](std::optional<Index> value) { return value ? concat(*value) : ""; };
    return concat(bound(frames.start), ":", bound(frames.stop), ":", frames.step);
  };
  options.add("frames", read, record, "A:B:STEP", "The frames to analyze, as a Python slice");
}

void declare_periodic(Options& options, std::optional<std::array<bool, 3>>& periodic) {
  std::vector<std::pair<std::string, std::optional<std::array<bool, 3>>>> choices;
  for (const std::string axes : {"xyz", "xy", "xz", "yz", "x", "y", "z", "none"}) {
    const auto has = [&](char axis) { return axes.find(axis) != std::string::npos; };
    choices.emplace_back(axes, std::array{has('x'), has('y'), has('z')});
  }
  Option& option =
      options.choice("periodic", periodic, choices, "The periodic axes, whatever the file says");
  option.recorded_as([word = option.record] { return word() == "none" ? "" : word(); });
}

void declare_renames(Options& options, std::map<std::string, std::string>& renames) {
  const auto read = [&](const std::string& text) {
    for (const std::string& item : split(text)) {
      const std::vector<std::string> names = split(item, '=');
      require(names.size() == 2, spelled("rename"), " has ", io::excerpt(item),
              ", but must be OLD=NEW, as in xc=x,yc=y");
      require(renames.emplace(names[0], names[1]).second, spelled("rename"), " has ",
              io::excerpt(names[0]), " twice");
    }
  };
  const auto record = [&] {
    std::string text;
    for (const auto& [old_name, new_name] : renames) text += concat(old_name, "=", new_name, " ");
    return text;
  };
  options.add("rename", read, record, "OLD=NEW,...", "Read columns under other names");
}

}  // namespace

void declare_supplement(Options& options, io::Supplement& supplement) {
  declare_renames(options, supplement.renames);
  options
      .add("scale", &supplement.scale, "SX,SY[,SZ]",
           "Multiply the file's lengths, as by the size of a pixel; or one for all")
      .positive();
  options.add("atom-style", &supplement.atom_style, "NAME",
              "That of a LAMMPS data file which does not show it");
  options.add("topology", &supplement.topology, "FILE",
              "Take ids and types from this file, as for DCD or XTC");
  options.add("cells", &supplement.cells, "FILE",
              "A LAMMPS log or a table with each frame's cell, for files without any");
}

void declare_options(Options& options, Reading& reading) {
  options.group("Input");
  if (reading.compares) declare_reference(options, reading);
  if (reading.tracks_particles()) declare_flips(options, reading.flips);
  declare_frames(options, reading.frames);
  declare_average(options, reading);
  options.add("types", &reading.types, "LIST", "Read only particles of these types");
  options.add("dimension", &reading.dimension, "2|3", "Default: 2 if z is constant or absent")
      .within(2, 3);
  declare_periodic(options, reading.periodic);
  io::Box& box = reading.box;
  options.add("box", &box.lengths, "Lx,Ly[,Lz]", "The cell of a plain table or XYZ file")
      .positive();
  options.add("shear", &box.shear, "STRAIN", "That cell's xy shear strain")
      .must("be finite", is_finite)
      .needs("box");
  options.add("centered", &box.centered, "", "That cell is centered on 0 instead of starting there")
      .needs("box");
  declare_supplement(options, reading.supplement);
  options
      .add("follow", &reading.follows, "",
           "Wait for frames that are still to be written, until Ctrl-C")
      .recorded_as();
  options
      .add("idle", &reading.idle_seconds, "SECONDS",
           "Finish once the input has not changed for so long")
      .positive()
      .needs("follow")
      .recorded_as();
  if (!reading.compares) return;
  options.add("reference-shear", &reading.reference_shear, "STRAIN", "That of the reference file")
      .must("be finite", is_finite)
      .needs("box");
}

}  // namespace amorpha::workflow
