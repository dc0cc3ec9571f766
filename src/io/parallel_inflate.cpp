#include "io/parallel_inflate.hpp"

#include <isa-l/crc.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

namespace amorpha::io {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::size_t window_bytes = std::size_t{1} << 15;

/// Zeros past the file's end.
Bytes bytes_at(const File& file, std::uint64_t offset, std::size_t count) {
  Bytes bytes(count);
  static_cast<void>(file.read_at(offset, {reinterpret_cast<char*>(bytes.data()), count}));
  return bytes;
}

/// At least 57 bits.
std::uint64_t bits_at(const Bytes& bytes, std::uint64_t bit) {
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes[bit / 8], sizeof word);
  return word >> bit % 8;
}

/// The places among the next 32 bits where a block may start that has codes of its own, at most 286
/// and 30, and is not the last; see RFC 1951, 3.2.7.
std::uint32_t likely_starts(std::uint64_t bits) {
  const auto has_too_many = [](std::uint64_t count) {
    return count >> 1U & count >> 2U & count >> 3U & count >> 4U;
  };
  return static_cast<std::uint32_t>(~bits & ~bits >> 1U & bits >> 2U & ~has_too_many(bits >> 3U) &
                                    ~has_too_many(bits >> 8U));
}

/// Whether such a block's code for the lengths is complete: Σ 2^−length = 1.
bool has_complete_code(const Bytes& bytes, std::uint64_t bit) {
  const std::uint64_t count = (bits_at(bytes, bit + 13) & 15U) + 4;
  std::uint64_t lengths = bits_at(bytes, bit + 17) & ((std::uint64_t{1} << 3 * count) - 1);
  unsigned sum = 0;
  for (int k = 0; k < 19; ++k, lengths >>= 3U) sum += 128U >> (lengths & 7U) & 127U;
  return sum == 128;
}

/// zlib is strict about the codes, and can stop after a header.
bool has_sound_codes(Bytes& bytes, std::uint64_t bit) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  inflatePrime(&stream, static_cast<int>(8 - bit % 8), bytes[bit / 8] >> bit % 8);
  std::uint8_t unused = 0;
  stream.next_in = &bytes[bit / 8 + 1];
  stream.avail_in = ISAL_DEF_MAX_HDR_SIZE;
  stream.next_out = &unused;
  constexpr int after_header = 256;
  const bool is_sound = inflate(&stream, Z_TREES) == Z_OK && (stream.data_type & after_header) != 0;
  inflateEnd(&stream);
  return is_sound;
}

/// The first bit from `offset` on, within half a stretch, where such a block seems to start.
std::optional<std::uint64_t> find_block(const File& file, std::uint64_t offset) {
  constexpr std::uint64_t step = std::uint64_t{1} << 15;
  const std::uint64_t end = std::min(file.size(), offset + ParallelInflate::stretch_bytes / 2);
  for (; offset < end; offset += step) {
    Bytes bytes = bytes_at(file, offset, step + ISAL_DEF_MAX_HDR_SIZE + 1);
    for (std::uint64_t first = 0; first < 8 * step; first += 32) {
      for (std::uint32_t left = likely_starts(bits_at(bytes, first)); left != 0; left &= left - 1) {
        const std::uint64_t bit = first + std::countr_zero(left);
        if (has_complete_code(bytes, bit) && has_sound_codes(bytes, bit)) return 8 * offset + bit;
      }
    }
  }
  return std::nullopt;
}

/// The input between two bits, from its first whole byte, closed by an empty last block. Inflating
/// then finishes at its end only if a block does start at the second bit.
Bytes closed_input(const File& file, std::uint64_t begin, std::uint64_t end) {
  const std::uint64_t first = (begin + 7) / 8;
  Bytes input = bytes_at(file, first, end / 8 - first + 1);
  constexpr unsigned last_fixed_block = 3;  // Its end is seven zero bits.
  const unsigned closing = (input.back() & ((1U << end % 8) - 1)) | last_fixed_block << end % 8;
  input.back() = static_cast<std::uint8_t>(closing);
  input.insert(input.end(), {static_cast<std::uint8_t>(closing >> 8U), 0});
  return input;
}

/// Nothing unless the input is whole blocks, of no more text than a thread should hold.
std::optional<Bytes> inflate_closed(const File& file, const InflatePoint& start, Bytes& input) {
  constexpr std::size_t step = ParallelInflate::stretch_bytes / 4;
  constexpr std::size_t most_text = 16 * ParallelInflate::stretch_bytes;
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  resume_inflate(file, start, *state);
  state->next_in = input.data();
  state->avail_in = static_cast<std::uint32_t>(input.size());
  Bytes text;
  text.reserve(3 * ParallelInflate::stretch_bytes);
  do {
    text.resize(text.size() + step);
    state->next_out = &text[text.size() - step];
    state->avail_out = step;
    if (isal_inflate(state.get()) != ISAL_DECOMP_OK || text.size() > most_text) return std::nullopt;
  } while (state->avail_out == 0 && state->block_state != ISAL_BLOCK_FINISH);
  text.resize(text.size() - state->avail_out);
  const bool is_whole = state->block_state == ISAL_BLOCK_FINISH && text.size() >= window_bytes &&
                        state->avail_in + state->read_in_length / 8 <= 1;
  return is_whole ? std::optional(std::move(text)) : std::nullopt;
}

/// Place p holds its low byte in the first window, and in the second that xor (p / 256 + 1).
Bytes made_up_window(bool is_second) {
  Bytes window(window_bytes);
  for (std::size_t p = 0; p < window_bytes; ++p)
    window[p] = static_cast<std::uint8_t>(p ^ (is_second ? p / 256 + 1 : 0));
  return window;
}

/// Puts the window's bytes where the two results differ.
void fill_in(std::span<std::uint8_t> text, const std::uint8_t* second, const Bytes& window) {
  Bytes table(std::size_t{1} << 16);
  std::iota(table.begin(), table.begin() + 256, 0);
  std::ranges::copy(window, table.begin() + 256);
  const std::uint8_t* by_both = table.data();
  // Whole blocks, so that the places are computed with vectors.
  std::array<std::uint16_t, 256> places{};
  for (; !text.empty(); second += places.size()) {
    const std::size_t count = std::min(places.size(), text.size());
    for (std::size_t k = 0; k < count; ++k)
      places[k] = static_cast<std::uint16_t>((text[k] ^ second[k]) * 256 + text[k]);
    for (std::size_t k = 0; k < count; ++k) text[k] = by_both[places[k]];
    text = text.subspan(count);
  }
}

}  // namespace

void resume_inflate(const File& file, const InflatePoint& point, inflate_state& state) {
  Bytes window = point.window;
  if (!window.empty())
    isal_inflate_set_dict(&state, window.data(), static_cast<std::uint32_t>(window.size()));
  state.read_in_length = static_cast<std::int32_t>((8 - point.bit % 8) % 8);
  state.read_in = bytes_at(file, point.bit / 8, 1)[0] >> (8 - state.read_in_length);
  state.crc = point.checksum;
  state.total_out = static_cast<std::uint32_t>(point.size);
}

ParallelInflate::ParallelInflate(std::shared_ptr<const File> file, std::uint64_t offset,
                                 int threads)
    : file_(std::move(file)), point_{.bit = 8 * offset}, next_offset_(offset) {
  for (int k = 0; k < threads; ++k) start_stretch(k == 0);
}

void ParallelInflate::start_stretch(bool is_first) {
  std::promise<std::optional<InflatePoint>> after;
  const Handover before = std::exchange(last_handover_, after.get_future().share());
  stretches_.push_back(std::async(std::launch::async, inflate_stretch, std::cref(*file_),
                                  next_offset_, is_first, before, std::move(after)));
  next_offset_ += stretch_bytes;
}

auto ParallelInflate::inflate_stretch(const File& file, std::uint64_t offset, bool is_first,
                                      const Handover& before,
                                      std::promise<std::optional<InflatePoint>> after)
    -> std::optional<Stretch> {
  const auto give_up = [&] {
    after.set_value(std::nullopt);
    return std::nullopt;
  };
  const std::optional<std::uint64_t> begin = is_first ? 8 * offset : find_block(file, offset);
  const std::optional<std::uint64_t> end = find_block(file, offset + stretch_bytes);
  if (!begin || !end) return give_up();
  Bytes input = closed_input(file, *begin, *end);
  std::optional<Bytes> text =
      inflate_closed(file, {*begin, is_first ? Bytes{} : made_up_window(false)}, input);
  if (!text) return give_up();
  const std::optional<Bytes> second =
      is_first ? text : inflate_closed(file, {*begin, made_up_window(true)}, input);
  const std::optional<InflatePoint> start = is_first ? InflatePoint{*begin} : before.get();
  if (!second || second->size() != text->size() || !start || start->bit != *begin) return give_up();

  // The next stretch waits only for the end of this one.
  const std::size_t body = text->size() - window_bytes;
  fill_in(std::span(*text).subspan(body), &(*second)[body], start->window);
  InflatePoint reached{*end, {&(*text)[body], text->data() + text->size()}};
  after.set_value(reached);
  fill_in(std::span(*text).first(body), second->data(), start->window);
  reached.checksum = crc32_gzip_refl(0, text->data(), text->size());
  reached.size = text->size();
  return Stretch{std::move(*text), std::move(reached)};
}

bool ParallelInflate::read(std::span<char>& output) {
  if (given_ == text_.size()) {
    std::optional<Stretch> stretch = stretches_.front().get();
    stretches_.pop_front();
    if (!stretch) return false;
    InflatePoint& end = stretch->end;
    end.checksum = static_cast<std::uint32_t>(
        crc32_combine(point_.checksum, end.checksum, static_cast<z_off_t>(end.size)));
    end.size += point_.size;
    point_ = std::move(end);
    text_ = std::move(stretch->text);
    given_ = 0;
    start_stretch(false);
  }
  const std::size_t count = std::min(output.size(), text_.size() - given_);
  std::memcpy(output.data(), &text_[given_], count);
  given_ += count;
  output = output.subspan(count);
  return true;
}

}  // namespace amorpha::io
