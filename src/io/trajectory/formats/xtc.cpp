// GROMACS's XTC: frames of a header and positions, which are rounded to a grid and packed in bits.

#include "io/trajectory/formats/binary_cell.hpp"
#include "io/trajectory/formats/binary_rows.hpp"

namespace amorpha::io {
namespace {

constexpr std::int32_t xtc_magic = 1995;
constexpr std::int32_t large_xtc_magic = 2023;  ///< Its frames count their bytes in 64 bits.
constexpr Index most_unpacked = 9;              ///< So few particles are stored as floats.

/// A step from one particle to the next takes 9 to 72 bits, and has three digits in these bases.
/// They are near the cube root of 2 to that power, but the format fixes them.
constexpr std::int32_t fewest_step_bits = 9;
constexpr std::array<std::uint32_t, 64> step_bases{
    8,       10,       12,       16,      20,      25,      32,      40,      50,      64,
    80,      101,      128,      161,     203,     256,     322,     406,     512,     645,
    812,     1024,     1290,     1625,    2048,    2580,    3250,    4096,    5060,    6501,
    8192,    10321,    13003,    16384,   20642,   26007,   32768,   41285,   52015,   65536,
    82570,   104031,   131072,   165140,  208063,  262144,  330280,  416127,  524287,  660561,
    832255,  1048576,  1321122,  1664510, 2097152, 2642245, 3329021, 4194304, 5284491, 6658042,
    8388607, 10568983, 13316085, 16777216};

/// Unsigned, so that the sums in a damaged file wrap.
using GridPoint = std::array<std::uint32_t, 3>;
__extension__ using Wide = unsigned __int128;

/// Reads from the highest bit of each byte to the lowest, and looks up to 8 bytes ahead.
class XtcBits {
 public:
  explicit XtcBits(const char* bytes) : bytes_(bytes) {}

  [[nodiscard]] Index bytes_used() const { return (position_ + 7) / 8; }

  /// Reads a number of 1 to 56 bits.
  std::uint64_t number(int bits) { return advance(bits) >> (64 - bits); }

  /// The digits of one number of up to 72 bits, whose lower two have these bases.
  GridPoint digits(int bits, std::uint32_t middle_base, std::uint32_t low_base) {
    const auto split = [=](auto whole) -> GridPoint {
      const auto upper = whole / low_base;
      return {static_cast<std::uint32_t>(upper / middle_base),
              static_cast<std::uint32_t>(upper % middle_base),
              static_cast<std::uint32_t>(whole % low_base)};
    };
    if (bits <= 56) return split(low_byte_first(bits));
    const std::uint64_t low = low_byte_first(32);
    return split(Wide{low_byte_first(bits - 32)} << 32U | low);
  }

 private:
  /// The next 57 bits or more, at the top of a word.
  std::uint64_t advance(int bits) {
    const auto word = load<std::uint64_t>(bytes_ + (position_ >> 3), std::endian::big);
    return word << (std::exchange(position_, position_ + bits) & 7);
  }

  /// The last 1 to 8 bits are the number's highest.
  std::uint64_t low_byte_first(int bits) {
    const std::uint64_t word = advance(bits);
    const int whole = (bits - 1) & ~7;
    const std::uint64_t low = __builtin_bswap64(word) & ((std::uint64_t{1} << whole) - 1);
    return low | ((word << whole) >> (64 - (bits - whole))) << whole;
  }

  const char* bytes_;
  Index position_ = 0;
};

/// Groups of a point within the bounds and up to ten steps, each from the particle before.
struct PackedPositions {
  GridPoint lowest{};
  GridPoint highest{};
  std::int32_t first_step_bits = 0;
  Index size = 0;
  Payload bytes;

  /// False if the data are damaged.
  [[nodiscard]] bool unpack(const Executor& exec, std::span<GridPoint> points) const {
    constexpr Index longest_group = 128;  // With the bytes that are looked at beyond it.
    Array<char, 1> padded(exec, {size + longest_group});
    bytes.read(0, padded.data(), size);
    std::fill_n(padded.data() + size, longest_group, '\0');
    XtcBits bits(padded.data());

    GridPoint spans{};
    for (std::size_t a = 0; a < 3; ++a) spans[a] = highest[a] - lowest[a] + 1;
    if (std::ranges::count(spans, 0U) > 0) return false;
    const bool is_by_axis = std::ranges::max(spans) >= 1U << 24U;
    int point_bits = 0;
    for (Wide rest = Wide{spans[0]} * spans[1] * spans[2]; rest > 0; rest >>= 1U) ++point_bits;

    Index steps = 0;
    Index step_bits = first_step_bits;
    for (GridPoint *to = points.data(), *end = to + points.size(); to != end; to += 1 + steps) {
      GridPoint point{};
      if (is_by_axis) {
        for (std::size_t a = 0; a < 3; ++a)
          point[a] = bits.number(static_cast<int>(std::bit_width(spans[a])));
      } else {
        point = bits.digits(point_bits, spans[1], spans[2]);
      }
      if (point[0] >= spans[0]) return false;
      for (std::size_t a = 0; a < 3; ++a) point[a] += lowest[a];
      to[0] = point;

      Index change = 0;  // Of the steps' bits, after this group.
      if (bits.number(1) != 0) {
        const auto code = static_cast<Index>(bits.number(5));
        steps = code / 3;
        change = code % 3 - 1;
      }
      if (steps > 0) {
        const auto level = static_cast<std::size_t>(step_bits - fewest_step_bits);
        if (steps >= end - to || level >= step_bases.size()) return false;
        const std::uint32_t base = step_bases[level];
        for (Index k = 1; k <= steps; ++k) {
          const GridPoint step = bits.digits(static_cast<int>(step_bits), base, base);
          for (std::size_t a = 0; a < 3; ++a) point[a] += step[a] - base / 2;
          to[k] = point;
        }
        std::swap(to[0], to[1]);  // The writer puts water's oxygen between its hydrogens.
      }
      step_bits += change;
      if (bits.bytes_used() > size) return false;
    }
    return size - bits.bytes_used() < 4;
  }
};

class XtcSource final : public SequentialSource {
 public:
  XtcSource(ByteStream stream, const ReadOptions& options)
      : SequentialSource(std::move(stream)), options_(options) {}

 private:
  std::optional<SourceFrame> read_frame(Index /*number*/, bool keep_rows) override {
    const auto magic = input_.get<std::int32_t>();
    if (magic != xtc_magic && magic != large_xtc_magic)
      input_.fail("the file is damaged: no XTC frame starts here");
    const Index count = input_.checked_count(input_.get<std::int32_t>());
    FrameHeader header;
    header.step = input_.get<std::int32_t>();
    header.time = input_.get<float>();
    particles::CellMatrix edges{};
    for (std::size_t k = 0; k < 9; ++k) edges[k / 3][k % 3] = input_.get<float>();
    set_edges(header, edges, options_);
    if (input_.get<std::int32_t>() != count)
      input_.fail("the file is damaged: the frame's two counts of particles differ");

    BinaryRows rows{.layout = {{}, input_.where()}, .pieces = {{count, {}}}};
    add_vector_columns(rows.layout, "");
    if (count <= most_unpacked) {
      rows.pieces[0].arrays = {{input_.take(12 * count, keep_rows), NumberType::float32, 3}};
      return binary_frame(std::move(header), std::move(rows), options_);
    }

    const double precision = input_.get<float>();
    if (!(precision > 0.0) || std::isinf(precision))
      input_.fail("the precision is ", precision, ", but must be positive");
    const PackedPositions packed = read_packed(count, magic == large_xtc_magic, keep_rows);
    rows.order = std::endian::native;
    describe_rows(rows, header, options_);
    RawFrame::Parser parser = [=, cell = header.cell](const Executor& exec,
                                                      const ParseOptions& options) {
      Array<GridPoint, 1> points(exec.host(), {count});
      if (!packed.unpack(exec.host(), {points.data(), static_cast<std::size_t>(count)}))
        throw FormatError(rows.layout.place + ": the compressed positions are damaged");
      BinaryRows unpacked = rows;
      unpacked.pieces[0].arrays = {
          {Payload::holding(std::move(points)), NumberType::int32, 3, 1.0 / precision}};
      return parse_binary_rows(exec, unpacked, cell, options);
    };
    return SourceFrame{.header = std::move(header), .parser = std::move(parser)};
  }

  PackedPositions read_packed(Index count, bool is_large, bool keep_rows) {
    PackedPositions packed;
    packed.lowest = input_.get<std::uint32_t, 3>();
    packed.highest = input_.get<std::uint32_t, 3>();
    packed.first_step_bits = input_.get<std::int32_t>();
    packed.size = is_large ? input_.get<std::int64_t>() : input_.get<std::uint32_t>();
    // A particle takes from 2 to 102 bits.
    if (packed.size < count / 4 || packed.size > 13 * count + 4)
      input_.fail("the file is damaged: ", count, " particles cannot take ", packed.size, " bytes");
    packed.bytes = input_.take((packed.size + 3) / 4 * 4, keep_rows);
    return packed;
  }

  const ReadOptions& options_;
};

bool is_xtc(FileStart& file) {
  if (file.bytes().size() < 4) return false;
  const auto magic = load<std::int32_t>(&file.bytes().front(), std::endian::big);
  return magic == xtc_magic || magic == large_xtc_magic;
}

}  // namespace

const Format formats::xtc{.name = "XTC",
                          .listed_as = "XTC",
                          .recognizes = is_xtc,
                          .open = open_binary<XtcSource>,
                          .length_unit = "nm",
                          .is_sequential = true};

}  // namespace amorpha::io
