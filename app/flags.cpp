#include "flags.hpp"

#include <amorpha/io/typed_paths.hpp>
#include <cmath>

namespace amorpha::app {

double parse_length(std::string_view flag, const std::string& text) {
  const double length = parse_number<double>(text).value_or(0.0);
  if (length > 0.0 && std::isfinite(length)) return length;
  throw workflow::UsageError(concat(flag, " has '", text, "', which is not a positive number"));
}

void add_overwrite_flag(Group group, bool& overwrite) {
  group.flag("--overwrite", overwrite,
             "Replace an unfinished run, or a file that is not a result of amorpha");
}

void add_resume_flags(Group group, bool& resume, std::optional<double>& checkpoint_every) {
  group.flag("--resume", resume, "Continue an unfinished run, if there is one");
  group.option("--checkpoint-every", checkpoint_every, "SECONDS",
               "How often to save for --resume (default 0.25 to 60, by the disk's speed)");
}

CLI::Option* InputFlags::add_paths_to(CLI::App& command, const std::string& name) {
  Group(command, "Input")
      .flag("--keep-order", keep_order,
            "Read the files as listed, even if a shell's pattern could have listed them so");
  return command
      .add_option(name, paths, "LAMMPS dump, XYZ, GSD or table: one file, several, or a pattern")
      ->required()
      ->type_name("");
}

std::vector<std::filesystem::path> InputFlags::files(const workflow::Reporter& reporter) const {
  std::vector<std::filesystem::path> typed(paths.begin(), paths.end());
  if (keep_order) return typed;
  std::vector<std::filesystem::path> files = io::undo_shell_expansion(typed, reporter.warn);
  if (files.size() == typed.size() && files != typed) {
    reporter.note("the files are put in numeric order; --keep-order would read them as listed");
  }
  return files;
}

CLI::Option* InputFlags::add_to(Group group, const std::string& verb) {
  group.option("--frames", frames, "A:B:STEP", "The frames to " + verb + ", as a Python slice");
  group.option("--types", types, "LIST", "Read only particles of these types");
  group.option("--dimension", dimension, "2|3", "Default: 2 if z is constant or absent")
      ->check(within(2, 3));
  group.choice("--periodic", periodic, "xyz|xy|xz|yz|x|y|z|none",
               "The periodic axes, whatever the file says");
  CLI::Option* cell =
      group.option("--box", box, "Lx,Ly[,Lz]", "The cell of a plain table or XYZ file");
  group.option("--shear", shear, "STRAIN", "That cell's xy shear strain")->needs(cell);
  group.flag("--centered", centered, "That cell is centered on 0 instead of starting there")
      ->needs(cell);
  return cell;
}

workflow::FrameInput InputFlags::parsed(Console& console, const Context& context) const {
  workflow::FrameInput input{
      .paths = files(context.ranks.is_first() ? console.reporter() : workflow::Reporter{}),
      .dimension = dimension,
      .types = split(types)};
  try {
    if (!frames.empty()) input.frames = workflow::FrameSlice::parse(frames);
  } catch (const InvalidArgument& error) {
    throw workflow::UsageError(concat("--frames: ", error.what()));
  }
  if (!box.empty()) {
    io::Box cell{.lengths = {}, .shear = shear, .centered = centered};
    for (const std::string& length : split(box))
      cell.lengths.push_back(parse_length("--box", length));
    if (cell.lengths.size() != 2 && cell.lengths.size() != 3)
      throw workflow::UsageError("--box must be Lx,Ly or Lx,Ly,Lz");
    input.box = std::move(cell);
  }
  const auto has_axis = [&](char axis) { return periodic.find(axis) != std::string::npos; };
  if (!periodic.empty()) input.periodic = {has_axis('x'), has_axis('y'), has_axis('z')};
  return input;
}

Group AverageFlags::add_to(CLI::App& command, const std::string& output_help) {
  input.add_paths_to(command);
  input.add_to({command, "Input"}, "average");
  Group group(command, "Output");
  group.option("-o,--output", output, "CSV",
               output_help + "; also .txt, .gz or .zst; - for stdout");
  group.option("--digits", digits, "N", "Significant digits (default 8)");
  add_overwrite_flag(group, overwrite);
  compute.add_to(command);
  return group;
}

std::optional<glass::Plane> AverageFlags::parsed_plane() const {
  if (plane.empty()) return std::nullopt;
  if (plane == "xy") return glass::Plane::xy;
  return plane == "xz" ? glass::Plane::xz : glass::Plane::yz;
}

}  // namespace amorpha::app
