// FFTW's estimated plans are slow along a strided axis. So a block of neighbouring lines is
// gathered into the cache, transformed line by line, and scattered back.

#include "fft/lines.hpp"

#include <cmath>
#include <cstring>
#include <numbers>

#include "core/algorithms.hpp"
#include "core/cpu_backend.hpp"
#include "core/unroll.hpp"
#include "fft/layout.hpp"
#include "fft/line_plan.hpp"

namespace amorpha::fft {
namespace {

constexpr Index cache_line = 64;
constexpr Index most_in_block = 32;

/// The lines of one of the two arrays.
struct LineSide {
  Index size;    ///< Of an element.
  Index stride;  ///< Along a line.
  Index length;
  bool is_direct;  ///< FFTW can use a line where it lies.

  LineSide(const Input& array, int axis)
      : size(size_of(array.element)),
        stride(array.shape[axis] > 1 ? array.strides[axis] : size),
        length(array.shape[axis]),
        is_direct(stride == size && is_aligned(array, fftw_alignment, axis)) {}
};

/// Where each line of a block starts in an array.
using LineStarts = std::array<char*, most_in_block>;

/// Copies between `count` lines of an array and packed slots that lie `pitch` apart.
template <std::size_t Size, bool Gathers>
void move_elements(const LineSide side, const LineStarts starts, Index count, char* slots,
                   Index pitch) {
  // The processor's own prefetching does not follow long strides.
  constexpr Index ahead = 8;
  for (Index k = 0; k < side.length; ++k) {
    const Index offset = k * side.stride;
    if (k + ahead < side.length) {
      for (Index b = 0; b < count; b += cache_line / Index{Size}) {
        prefetch(starts[b] + offset + ahead * side.stride);
      }
      prefetch(starts[count - 1] + offset + ahead * side.stride);
    }
    char* slot = slots + k * Index{Size};
    AMORPHA_UNROLL
    for (Index b = 0; b < count; ++b, slot += pitch) {
      std::memcpy(Gathers ? slot : starts[b] + offset, Gathers ? starts[b] + offset : slot, Size);
    }
  }
}

template <bool Gathers>
void move_lines(const LineSide& side, const LineStarts& starts, Index count, char* slots,
                Index pitch) {
  if (side.stride == side.size) {
    for (Index b = 0; b < count; ++b, slots += pitch) {
      std::memcpy(Gathers ? slots : starts[b], Gathers ? starts[b] : slots,
                  static_cast<std::size_t>(side.length * side.size));
    }
  } else if (side.size == 4) {
    move_elements<4, Gathers>(side, starts, count, slots, pitch);
  } else if (side.size == 8) {
    move_elements<8, Gathers>(side, starts, count, slots, pitch);
  } else {
    move_elements<16, Gathers>(side, starts, count, slots, pitch);
  }
}

/// Applies the weights to a line of a spectrum. The real kernels have one direction each, so the
/// other is had by conjugating.
template <class Real>
void weigh_line(const LinePass& pass, bool conjugates, Real* line) {
  const auto weigh = [&](Index begin, Index end, double weight) {
    if (weight == 1.0 && !conjugates) return;
    const auto real = static_cast<Real>(weight);
    const Real imaginary = conjugates ? -real : real;
    for (Index k = begin; k < end; ++k) {
      line[2 * k] *= real;
      line[2 * k + 1] *= imaginary;
    }
  };
  if (pass.kernel == Kernel::c2c) return weigh(0, pass.n, pass.weights.edge);
  const Index past_interior = (pass.n + 1) / 2;
  weigh(0, 1, pass.weights.edge);
  weigh(1, past_interior, pass.weights.interior);
  weigh(past_interior, half_length(pass.n), pass.weights.edge);
  if (pass.kernel != Kernel::c2r) return;
  line[1] = 0;
  if (pass.n % 2 == 0) line[pass.n + 1] = 0;
}

/// exp(∓2πi t / n) for t < n, as the product of an entry from each of two short tables.
class Twiddles {
 public:
  Twiddles(Index n, Direction direction) {
    while (n >> (2 * bits_) > 0) ++bits_;
    const double turn = (direction == Direction::forward ? -2 : 2) * std::numbers::pi;
    const auto root = [&](Index t) {
      return std::polar(1.0,
                        turn * static_cast<double>(2 * t > n ? t - n : t) / static_cast<double>(n));
    };
    for (Index t = 0; t < n && t >> bits_ == 0; ++t) fine_.push_back(root(t));
    for (Index t = 0; t < n; t += Index{1} << bits_) coarse_.push_back(root(t));
  }

  /// Multiplies bin k by the root for t = jk.
  template <class Real>
  void apply(Index j, Index length, Real* line) const {
    for (Index k = 0; k < length; ++k) {
      const std::complex<double>& a = coarse_[(j * k) >> bits_];
      const std::complex<double>& b = fine_[(j * k) & ((Index{1} << bits_) - 1)];
      const double cosine = a.real() * b.real() - a.imag() * b.imag();
      const double sine = a.real() * b.imag() + a.imag() * b.real();
      const double re = line[2 * k];
      const double im = line[2 * k + 1];
      line[2 * k] = static_cast<Real>(re * cosine - im * sine);
      line[2 * k + 1] = static_cast<Real>(re * sine + im * cosine);
    }
  }

 private:
  int bits_ = 0;
  std::vector<std::complex<double>> fine_;
  std::vector<std::complex<double>> coarse_;
};

class LineWorker {
 public:
  LineWorker(const Executor& exec, const LinePass& pass, const Input& from, const Output& to)
      : exec_(exec),
        pass_(pass),
        from_(from),
        to_(to),
        read_(from, pass.axis),
        written_(to, pass.axis),
        read_length_(pass.kernel == Kernel::c2r ? half_length(pass.n) : pass.n),
        native_(native_direction(pass)),
        plan_(LinePlan::cached({pass.kernel, native_, is_single(to.element), pass.n})),
        twiddles_(pass.twiddle_length, pass.direction),
        lines_(count_of(to.shape) / written_.length),
        is_bare_(pass.kernel != Kernel::c2r && pass.direction == native_ &&
                 pass.weights.interior == 1.0 && pass.weights.edge == 1.0 &&
                 pass.twiddle_length == 0 && read_.length == read_length_) {
    read_.is_direct &= read_.length == read_length_ && pass.kernel != Kernel::c2r;
    if (from.data == to.data && written_.is_direct) read_.is_direct = false;

    // An odd number of cache lines, so that the slots do not compete for the same cache sets.
    const Index bytes = std::max(read_length_ * read_.size, written_.length * written_.size);
    pitch_ = (((bytes + cache_line - 1) / cache_line) | 1) * cache_line;
    const bool reads_across = read_.stride != read_.size;
    if (lines_ == 1) return;
    across_ = memory_order(reads_across ? from : Input(to));
    std::erase(across_, pass.axis);
    if (!reads_across && written_.stride == written_.size) {
      block_ = std::clamp<Index>(4096 / pitch_, 1, most_in_block);  // Short lines share the set-up.
      return;
    }
    // Long lines leave the cache anyway. If there are many, a block still spans a cache line.
    constexpr Index cache = Index{640} << 10;
    const Index size = reads_across ? read_.size : written_.size;
    const Index least = lines_ >= Index{64} * exec.threads() ? cache_line / size : 1;
    block_ = std::clamp(cache / pitch_ / least * least, least, std::min(most_in_block, 256 / size));
  }

  [[nodiscard]] Index lines() const { return lines_; }

  /// Enough chunks to balance the threads and to answer a stop request, each worth a start.
  [[nodiscard]] Index chunk() const {
    const Index share = lines_ * pass_.n / (Index{8} * exec_.threads());
    const Index elements = std::clamp<Index>(share, 1 << 14, 1 << 20);
    return (elements / (pass_.n * block_) + 1) * block_;
  }

  void run(Index begin, Index end) const {
    // A line is transformed from its slot into the one before, which is free by then.
    const Index spare = read_.is_direct || written_.is_direct ? 0 : 1;
    const Index slots = read_.is_direct && written_.is_direct ? 0 : block_ + spare;
    const Buffer buffer(
        exec_, static_cast<std::size_t>(slots * pitch_ + plan_->work_bytes() + cache_line));
    char* results = static_cast<char*>(buffer.data());
    results += -reinterpret_cast<std::uintptr_t>(results) % cache_line;
    char* sources = results + spare * pitch_;
    char* work = results + slots * pitch_;

    Cursor cursor(*this, begin);
    Block block;
    for (Index first = begin; first < end; first += block_) {
      const Index count = std::min(block_, end - first);
      cursor.take(*this, count, block);
      if (!read_.is_direct) move_lines<true>(read_, block.from, count, sources, pitch_);
      for (Index b = 0; b < count; ++b) {
        char* source = read_.is_direct ? block.from[b] : sources + b * pitch_;
        char* result = written_.is_direct ? block.to[b] : results + b * pitch_;
        if (is_bare_) {
          plan_->run(source, result, work);
        } else if (is_single(to_.element)) {
          transform_line<float>(source, result, work, block.twiddle[b]);
        } else {
          transform_line<double>(source, result, work, block.twiddle[b]);
        }
      }
      if (!written_.is_direct) move_lines<false>(written_, block.to, count, results, pitch_);
    }
  }

 private:
  struct Block {
    LineStarts from;
    LineStarts to;
    std::array<Index, most_in_block> twiddle;  ///< The index on the pass's twiddle axis.
  };

  /// The place of a line, in the order of `across_`.
  struct Cursor {
    Shape index;
    Index from = 0;
    Index to = 0;

    Cursor(const LineWorker& worker, Index line) : index(worker.to_.shape.size()) {
      for (std::size_t k = worker.across_.size(); k-- > 0;) {
        const int axis = worker.across_[k];
        move(worker, axis, line % worker.to_.shape[axis]);
        line /= worker.to_.shape[axis];
      }
    }

    /// Lists the next `count` lines, a run along the fastest axis at a time, and moves past them.
    void take(const LineWorker& worker, Index count, Block& block) {
      const int fastest = worker.across_.empty() ? worker.pass_.axis : worker.across_.back();
      const Index from_step = worker.from_.strides[fastest];
      const Index to_step = worker.to_.strides[fastest];
      const Index twiddle_step = fastest == worker.pass_.twiddle_axis ? 1 : 0;
      for (Index b = 0; b < count; advance(worker)) {
        const Index run = std::min(count - b, worker.to_.shape[fastest] - index[fastest]);
        char* const read = const_cast<char*>(static_cast<const char*>(worker.from_.data)) + from;
        char* const written = static_cast<char*>(worker.to_.data) + to;
        const Index twiddle = index[worker.pass_.twiddle_axis];
        for (Index k = 0; k < run; ++k, ++b) {
          block.from[b] = read + k * from_step;
          block.to[b] = written + k * to_step;
          block.twiddle[b] = twiddle + k * twiddle_step;
        }
        move(worker, fastest, run - 1);
      }
    }

    void advance(const LineWorker& worker) {
      for (std::size_t k = worker.across_.size(); k-- > 0;) {
        const int axis = worker.across_[k];
        if (index[axis] + 1 < worker.to_.shape[axis]) return move(worker, axis, 1);
        move(worker, axis, -index[axis]);
      }
    }

    void move(const LineWorker& worker, int axis, Index steps) {
      index[axis] += steps;
      from += steps * worker.from_.strides[axis];
      to += steps * worker.to_.strides[axis];
    }
  };

  static Direction native_direction(const LinePass& pass) {
    if (pass.kernel == Kernel::c2c) return pass.direction;
    return pass.kernel == Kernel::r2c ? Direction::forward : Direction::inverse;
  }

  template <class Real>
  void transform_line(char* source, char* result, char* work, Index twiddle) const {
    if (read_.length < read_length_) {
      std::fill(source + read_.length * read_.size, source + read_length_ * read_.size, 0);
    }
    const bool conjugates = pass_.direction != native_;
    if (pass_.kernel == Kernel::c2r) weigh_line(pass_, conjugates, reinterpret_cast<Real*>(source));
    plan_->run(source, result, work);
    if (pass_.kernel != Kernel::c2r) weigh_line(pass_, conjugates, reinterpret_cast<Real*>(result));
    if (pass_.twiddle_length > 0) {
      twiddles_.apply(twiddle, pass_.n, reinterpret_cast<Real*>(result));
    }
  }

  const Executor& exec_;
  const LinePass& pass_;
  const Input& from_;
  const Output& to_;
  LineSide read_;
  LineSide written_;
  Index read_length_;  ///< With the padding.
  Direction native_;
  std::shared_ptr<LinePlan> plan_;
  Twiddles twiddles_;
  Index lines_;
  bool is_bare_;  ///< A line needs nothing but its plan.
  Axes across_;   ///< The other axes, the slowest first.
  Index pitch_ = 0;
  Index block_ = 1;
};

}  // namespace

void transform_lines(Cpu backend, const LinePass& pass, const Input& from, const Output& to) {
  const LineWorker worker(backend.exec, pass, from, to);
  for_each_chunk(backend, worker.lines(), worker.chunk(),
                 [&](Index begin, Index end) { worker.run(begin, end); });
}

}  // namespace amorpha::fft
