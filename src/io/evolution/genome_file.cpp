#include <algorithm>
#include <amorpha/io/evolution_input.hpp>

#include "io/text.hpp"
#include "io/whole_file.hpp"

namespace amorpha::io {

evolve::Genome read_genome(const std::filesystem::path& path) {
  // Longer lines are no wrapped sequence, but more likely a genome for each cell.
  constexpr std::size_t longest_wrapped = 200;
  constexpr std::string_view several_genomes =
      "this may be a second genome; keep only one, and join its lines";
  std::string digits;
  std::vector<std::size_t> widths;  // Of the lines with digits.
  const auto take_line = [&](Index number, std::string_view line) {
    const auto fail = [&](const auto&... parts) {
      throw FormatError(concat(path.string(), ":", number, ": ", parts...));
    };
    if (trimmed(line).starts_with('#')) return;
    if (trimmed(line).starts_with('>')) {
      if (!digits.empty()) fail("a second sequence starts here, but there must be one genome");
      return;
    }
    const std::size_t before = digits.size();
    for (std::size_t place = 0; place < line.size(); ++place) {
      const char c = line[place];
      if (c == '0' || c == '1') {
        digits += c;
      } else if (!is_gap(c) && c != ',' && c != ';' && c != '"') {
        fail("character ", place + 1, " is ", excerpt({&c, 1}), ", but a genome has only 0 and 1",
             before == 0 ? "; start a title with #" : "");
      }
    }
    if (digits.size() == before) return;
    if (!widths.empty() && widths.back() > longest_wrapped) fail(several_genomes);
    widths.push_back(digits.size() - before);
  };
  for_each_line(whole_text(path, evolve::max_genome_size, "a genome"), take_line);
  if (digits.empty()) throw FormatError(path.string() + ": the file holds no genome");
  // Short ones give themselves away by lines of one width, some of which repeat the one before.
  const std::size_t width = widths.front();
  const bool are_even = width > 20 && std::ranges::count(widths, width) == std::ssize(widths);
  for (std::size_t at = width; are_even && at < digits.size(); at += width) {
    if (digits.compare(at, width, digits, at - width, width) != 0) continue;
    throw FormatError(concat(path.string(), ": a line is repeated, so ", several_genomes));
  }
  return evolve::Genome(digits);
}

}  // namespace amorpha::io
