#pragma once

#include <algorithm>

#include "core/algorithms.hpp"
#include "core/bin_counts.hpp"
#include "io/frame_arrays.hpp"
#include "particles/lattice.hpp"

namespace amorpha::io {

/// The codes 0 to 63 are counted each in a bin of its own, and all others in the next.
inline constexpr int usual_codes = 64;

/// What unwraps positions in a cell.
struct ImageFinder {
  Matrix<3> fractions;
  Vector<3> origin;
  bool is_scaled;
};

/// A few arrays of 32-bit words, for one launch.
struct WordArrays {
  static constexpr int most_arrays = 6;

  std::array<const char*, most_arrays> arrays{};
  std::array<Index, most_arrays> words{};
};

struct WrappingSum {
  AMORPHA_HD Index operator()(Index a, Index b) const {
    return static_cast<Index>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  }
};

/// The kernels behind frame_arrays.hpp.
template <class Backend>
struct FrameKernels {
  static void number_rows(Backend backend, View<std::int64_t, 1> ids);
  static Index find_nonpositive(Backend backend, View<const double, 1> values);
  static void multiply(Backend backend, View<double, 1> values, double factor);
  static void make_cartesian(Backend backend, View<double, 2> positions, bool has_z, bool is_scaled,
                             Matrix<3> vectors, Vector<3> origin);
  static bool z_varies(Backend backend, View<const double, 2> positions, Index rows);
  /// Rows of 32-bit words. `rows` may be empty for all in order, and words past `from`'s are zero.
  static void copy_words(Backend backend, View<const std::int32_t, 1> rows,
                         View<const char, 2> from, View<char, 2> to);
  static void gather_bytes(Backend backend, View<const std::int32_t, 1> rows, const char* from,
                           View<char, 1> to);
  static void find_images(Backend backend, View<const double, 2> wrapped,
                          View<const double, 2> unwrapped, ImageFinder in,
                          View<std::int32_t, 2> images);
  static std::vector<Index> count_usual_codes(Backend backend, View<const std::int32_t, 1> codes);
  /// `known` rises. Each value has `size` bytes.
  static void look_up(Backend backend, View<const std::int32_t, 1> codes,
                      View<const std::int32_t, 1> known, const char* values, Index size,
                      View<char, 1> found);
  static Index count_flags(Backend backend, View<const bool, 1> flags);
  static void both_flags(Backend backend, View<const bool, 1> first, View<const bool, 1> second,
                         View<bool, 1> both);
  static Array<std::int32_t, 1> flagged_rows(Backend backend, View<const bool, 1> flags);
  static std::uint64_t digest(Backend backend, WordArrays in);
};

template <class Backend>
void FrameKernels<Backend>::number_rows(Backend backend, View<std::int64_t, 1> ids) {
  for_each(backend, ids.size(), [=] AMORPHA_HD(Index row) { ids(row) = row + 1; });
}

template <class Backend>
Index FrameKernels<Backend>::find_nonpositive(Backend backend, View<const double, 1> values) {
  return find_first(backend, values.size(),
                    [=] AMORPHA_HD(Index row) -> bool { return values(row) <= 0.0; });
}

template <class Backend>
void FrameKernels<Backend>::multiply(Backend backend, View<double, 1> values, double factor) {
  for_each(backend, values.size(), [=] AMORPHA_HD(Index row) { values(row) *= factor; });
}

template <class Backend>
void FrameKernels<Backend>::make_cartesian(Backend backend, View<double, 2> positions, bool has_z,
                                           bool is_scaled, Matrix<3> vectors, Vector<3> origin) {
  for_each(backend, positions.extent(0), [=] AMORPHA_HD(Index row) {
    if (!has_z) positions(row, 2) = 0.0;
    const Vector<3> s{positions(row, 0), positions(row, 1), positions(row, 2)};
    for (std::size_t b = 0; b < 3 && is_scaled; ++b) {
      positions(row, b) =
          origin[b] + (s[0] * vectors[0][b] + s[1] * vectors[1][b] + s[2] * vectors[2][b]);
    }
  });
}

template <class Backend>
bool FrameKernels<Backend>::z_varies(Backend backend, View<const double, 2> positions, Index rows) {
  return rows > find_first(backend, rows, [=] AMORPHA_HD(Index row) -> bool {
           return positions(row, 2) != positions(0, 2);
         });
}

template <class Backend>
void FrameKernels<Backend>::copy_words(Backend backend, View<const std::int32_t, 1> rows,
                                       View<const char, 2> from, View<char, 2> to) {
  for_each(backend, to.extent(0), [=] AMORPHA_HD(Index row) {
    const Index source = rows.empty() ? row : rows(row);
    for (Index k = 0; k < to.extent(1); ++k) {
      std::uint32_t word = 0;
      if (k < from.extent(1))
        __builtin_memcpy(&word, __builtin_assume_aligned(&from(source, k), 4), 4);
      __builtin_memcpy(__builtin_assume_aligned(&to(row, k), 4), &word, 4);
    }
  });
}

template <class Backend>
void FrameKernels<Backend>::gather_bytes(Backend backend, View<const std::int32_t, 1> rows,
                                         const char* from, View<char, 1> to) {
  for_each(backend, rows.size(), [=] AMORPHA_HD(Index k) { to(k) = from[rows(k)]; });
}

template <class Backend>
void FrameKernels<Backend>::find_images(Backend backend, View<const double, 2> wrapped,
                                        View<const double, 2> unwrapped, ImageFinder in,
                                        View<std::int32_t, 2> images) {
  for_each(backend, wrapped.extent(0), [=] AMORPHA_HD(Index row) {
    const Vector<3> near{wrapped(row, 0), wrapped(row, 1), wrapped(row, 2)};
    const Vector<3> near_fractions = times(near - in.origin, in.fractions);
    Vector<3> far = in.is_scaled ? near_fractions : near;
    for (Index a = 0; a < images.extent(1); ++a) far[a] = unwrapped(row, a);
    const Vector<3> counts = in.is_scaled ? far - near_fractions : times(far - near, in.fractions);
    for (Index a = 0; a < images.extent(1); ++a) {
      images(row, a) =
          static_cast<std::int32_t>(std::fmax(-2e9, std::fmin(std::rint(counts[a]), 2e9)));
    }
  });
}

template <class Backend>
std::vector<Index> FrameKernels<Backend>::count_usual_codes(Backend backend,
                                                            View<const std::int32_t, 1> codes) {
  return count_by_bin(
      backend, codes.size(), usual_codes + 1, [=] AMORPHA_HD(Index row, const BinCounts& counts) {
        counts.add(codes(row) >= 0 && codes(row) < usual_codes ? codes(row) : usual_codes);
      });
}

template <class Backend>
void FrameKernels<Backend>::look_up(Backend backend, View<const std::int32_t, 1> codes,
                                    View<const std::int32_t, 1> known, const char* values,
                                    Index size, View<char, 1> found) {
  for_each(backend, codes.size(), [=] AMORPHA_HD(Index row) {
    const Index place = lower_bound(known.data(), Index{0}, known.size(), codes(row));
    const bool is_known = place < known.size() && known(place) == codes(row);
    for (Index k = 0; k < size; ++k)
      found(row * size + k) = is_known ? values[place * size + k] : '\0';
  });
}

template <class Backend>
Index FrameKernels<Backend>::count_flags(Backend backend, View<const bool, 1> flags) {
  const auto one_if_set = [=] AMORPHA_HD(Index row) -> Index { return flags(row) ? 1 : 0; };
  return reduce(backend, flags.size(), Index{0}, one_if_set, Sum{});
}

template <class Backend>
void FrameKernels<Backend>::both_flags(Backend backend, View<const bool, 1> first,
                                       View<const bool, 1> second, View<bool, 1> both) {
  for_each(backend, both.size(),
           [=] AMORPHA_HD(Index row) { both(row) = first(row) && second(row); });
}

template <class Backend>
Array<std::int32_t, 1> FrameKernels<Backend>::flagged_rows(Backend backend,
                                                           View<const bool, 1> flags) {
  return find_all(backend, flags.size(), [=] AMORPHA_HD(Index row) -> bool { return flags(row); });
}

// Σ (a + k₁)(b + k₂) over pairs of words, as in UMAC's NH, with keys from the pair's place. A sum
// of integers does not depend on its order, so each backend cuts the pairs into runs that suit it.
template <class Backend>
std::uint64_t FrameKernels<Backend>::digest(Backend backend, WordArrays in) {
  constexpr Index run = std::is_same_v<Backend, Cuda> ? 1 : 32;
  const Index most_pairs = (*std::ranges::max_element(in.words) + 1) / 2;
  const auto term = [=] AMORPHA_HD(Index item) -> Index {
    std::uint64_t sum = 0;
    for (std::size_t k = 0; k < WordArrays::most_arrays; ++k) {
      const auto add = [&](Index pair, std::uint64_t words) {
        const std::uint64_t keyed =
            words + static_cast<std::uint64_t>(pair + 1) * 0x9e3779b97f4a7c15U;
        return (keyed & 0xffffffffU) * (keyed >> 32U) + words;
      };
      const char* const bytes = in.arrays[k];
      const Index whole = in.words[k] / 2;
      const Index end = (item + 1) * run < whole ? (item + 1) * run : whole;
      std::uint64_t own = 0;
      for (Index pair = item * run; pair < end; ++pair) {
        std::uint64_t words = 0;
        __builtin_memcpy(&words, __builtin_assume_aligned(bytes + 8 * pair, 8), 8);
        own += add(pair, words);
      }
      if (item == 0 && in.words[k] % 2 == 1) {
        std::uint32_t last = 0;
        __builtin_memcpy(&last, __builtin_assume_aligned(bytes + 8 * whole, 4), 4);
        own += add(whole, last);
      }
      sum += own * (2 * k + 1);
    }
    return static_cast<Index>(sum);
  };
  return static_cast<std::uint64_t>(
      reduce(backend, (most_pairs + run - 1) / run, Index{0}, term, WrappingSum{}));
}

}  // namespace amorpha::io
