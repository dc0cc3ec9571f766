// Stops short of assembly, which trusts what is checked here and is slow to compile.

#include <sys/mman.h>
#include <unistd.h>

#include <set>

#include "io/line_reader.hpp"
#include "io/matrix_market/entries.hpp"
#include "io/read_everything.hpp"

namespace amorpha::io {
namespace {

using testing::insist;

void check_entries(const std::filesystem::path& path) {
  LineReader reader(path);
  const MarketHeader header = read_market_header(reader);
  Index entries = 0;
  std::set<std::pair<Index, Index>> seen;
  for (const MarketPiece& piece : read_market_entries(Executor::cpu(1), reader, header)) {
    entries += piece.size();
    insist(std::ssize(piece.positions) == (header.is_dense ? 0 : piece.size()),
           "each value of a coordinate file has a position");
    insist(std::ssize(piece.imaginary_parts) == (header.is_complex() ? piece.size() : 0),
           "each value of a complex file has two parts");
    Index off_diagonal = 0;
    for (const auto [i, j] : piece.positions) {
      insist(i >= 0 && i < header.shape.rows && j >= 0 && j < header.shape.columns,
             "entries are inside the matrix");
      insist(!header.is_mirrored() || i == j || !seen.contains({j, i}), "no entry is doubled");
      seen.emplace(i, j);
      off_diagonal += i != j ? 1 : 0;
    }
    insist(off_diagonal == piece.below + piece.above, "the entries to mirror are counted");
  }
  insist(entries == header.entries, "there are as many entries as the header says");
}

}  // namespace
}  // namespace amorpha::io

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace amorpha;
  static const int file = memfd_create("input", 0);
  const std::string path = concat("/proc/self/fd/", file);
  testing::insist(ftruncate(file, 0) == 0 && std::cmp_equal(pwrite(file, data, size, 0), size),
                  "the input is saved");
  try {
    io::check_entries(path);
  } catch (const FormatError& error) {
    testing::insist(std::string_view(error.what()).starts_with(path + ":"),
                    "a refusal starts with the path");
  }
  return 0;
}
