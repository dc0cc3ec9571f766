// A block copies a tile of neighbouring columns into shared memory, transforms it there in place,
// and writes it out. A thread keeps to one column, so a warp reads and writes pieces of rows.
//
// A real column of even length n = 2m is the complex one zⱼ = x₂ⱼ + i x₂ⱼ₊₁. With w = exp(−2πi/n),
// A = Zₖ and B = conj(Zₘ₋ₖ), its spectrum is 2 Xₖ = (A + B) − i wᵏ (A − B). c2r undoes that first.

#include <cuda_pipeline_primitives.h>

#include "core/cuda_check.hpp"
#include "fft/columns.hpp"
#include "fft/rows_impl.hpp"

namespace amorpha::fft {
namespace {

template <class Real>
using Number = AlignedComplex<Real>;

template <class Real>
__device__ Number<Real> operator+(Number<Real> a, Number<Real> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class Real>
__device__ Number<Real> operator-(Number<Real> a, Number<Real> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class Real>
__device__ Number<Real> operator*(Number<Real> a, Number<Real> b) {
  return {fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re)};
}

template <class Real>
__device__ Number<Real> plus_scaled(Number<Real> a, Real factor, Number<Real> b) {
  return {fma(factor, b.re, a.re), fma(factor, b.im, a.im)};
}

template <class Real>
__device__ Number<Real> conjugate(Number<Real> a) {
  return {a.re, -a.im};
}

template <class Real>
__device__ Number<Real> times_minus_i(Number<Real> a) {
  return {a.im, -a.re};
}

__device__ int steps_in(int rows, const ColumnStage& stage) {
  return static_cast<int>(__umulhi(2 * rows, stage.reciprocal));
}

/// exp(−2πi t / n), for t up to n/2.
template <class Real>
__device__ Number<Real> root_of_unity(int t, int n) {
  double sine = 0.0;
  double cosine = 0.0;
  sincospi(-2.0 * t / n, &sine, &cosine);
  return {static_cast<Real>(cosine), static_cast<Real>(sine)};
}

/// The forward transform of 1, 2, 4 or 8 numbers in registers.
template <class Real, std::size_t Radix>
__device__ void transform_few(std::array<Number<Real>, Radix>& x) {
  if constexpr (Radix > 1) {
    std::array<Number<Real>, Radix / 2> even;
    std::array<Number<Real>, Radix / 2> odd;
    for (std::size_t k = 0; k < Radix / 2; ++k) {
      even[k] = x[2 * k];
      odd[k] = x[2 * k + 1];
    }
    transform_few(even);
    transform_few(odd);
    for (std::size_t k = 0; k < Radix / 2; ++k) {
      constexpr auto root_half = static_cast<Real>(0.70710678118654752440);
      const std::size_t eighths = 8 * k / Radix;
      Number<Real> term = eighths >= 2 ? times_minus_i(odd[k]) : odd[k];
      if (eighths % 2 == 1) {
        term = {root_half * (term.re + term.im), root_half * (term.im - term.re)};
      }
      x[k] = even[k] + term;
      x[k + Radix / 2] = even[k] - term;
    }
  }
}

/// One thread's view of its block's shared memory.
template <class Real>
class Tile {
 public:
  __device__ Tile(const Columns& columns, char* shared)
      : columns_(columns),
        pitch_(1 << columns.width_bits),
        first_(static_cast<int>(threadIdx.x) >> columns.width_bits),
        stride_(columns.threads >> columns.width_bits),
        column_(reinterpret_cast<Number<Real>*>(shared) + (threadIdx.x & (pitch_ - 1))),
        roots_(reinterpret_cast<Number<Real>*>(shared) + (columns.length + 1) * pitch_),
        half_roots_(roots_ + columns.length),
        places_(reinterpret_cast<std::uint16_t*>(
            half_roots_ + (columns.is_paired ? columns.length / 2 + 1 : 0))) {}

  /// A thread past the last column transforms zeros, as it must keep the barriers.
  __device__ void transform(Index column) const {
    const bool is_active = column < columns_.count;
    const char* from = columns_.from;
    char* to = columns_.to;
    for (int a = 0; a < columns_.rank; ++a) {
      const Index k = take_digit(column, columns_.across[a].extent);
      from += k * columns_.across[a].from_stride;
      to += k * columns_.across[a].to_stride;
    }
    start_loading(from, is_active ? columns_.from_length : 0);
    make_tables();  // While the loads are in flight.
    __pipeline_wait_prior(0);
    __syncthreads();
    const Kernel kernel = columns_.pass.kernel;
    if (kernel == Kernel::c2r) {
      expand_half_spectrum();
      __syncthreads();
    }
    for (int s = 0; s < columns_.stage_count; ++s) {
      run_stage(columns_.stages[s]);
      __syncthreads();
    }
    if (!is_active) return;
    if (kernel == Kernel::c2c) return store_spectrum(to);
    if (kernel == Kernel::c2r) return store_samples(to);
    store_half_spectrum(to);
  }

 private:
  [[nodiscard]] __device__ Number<Real>& row(int j) const { return column_[j * pitch_]; }
  /// After the stages.
  [[nodiscard]] __device__ Number<Real> bin(int k) const { return row(places_[k]); }
  /// The inverse transform is the forward one, read at −k.
  [[nodiscard]] __device__ int minus(int k) const { return k == 0 ? 0 : columns_.length - k; }
  [[nodiscard]] __device__ int n() const { return static_cast<int>(columns_.pass.n); }

  template <class T>
  [[nodiscard]] __device__ T& output(char* to, int k) const {
    return *reinterpret_cast<T*>(to + k * columns_.to_stride);
  }

  __device__ void make_tables() const {
    const int m = columns_.length;
    for (int k = static_cast<int>(threadIdx.x); 2 * k <= m; k += columns_.threads) {
      const Number<Real> root = root_of_unity<Real>(k, m);
      if (k > 0) roots_[m - k] = conjugate(root);
      roots_[k] = root;
      if (columns_.is_paired) half_roots_[k] = root_of_unity<Real>(k, 2 * m);
    }
    for (int place = static_cast<int>(threadIdx.x); place < m; place += columns_.threads) {
      int k = 0;
      for (int s = 0, rest = place; s < columns_.stage_count; ++s) {
        const int digit = steps_in(rest, columns_.stages[s]);
        k += digit * columns_.stages[s].root_step;
        rest -= digit * columns_.stages[s].step;
      }
      places_[k] = static_cast<std::uint16_t>(place);
    }
  }

  /// Copies that bypass the registers, so that the whole tile is in flight at once.
  template <class T, class Place>
  __device__ void load_rows(const char* from, int given, int count, const Place& place) const {
    int j = first_;
    from += j * columns_.from_stride;
    for (; j < given; j += stride_, from += stride_ * columns_.from_stride) {
      __pipeline_memcpy_async(&place(j), from, sizeof(T));
    }
    for (; j < count; j += stride_) place(j) = T{};
    __pipeline_commit();
  }

  __device__ void start_loading(const char* from, int given) const {
    const Kernel kernel = columns_.pass.kernel;
    if (kernel == Kernel::c2c || kernel == Kernel::c2r) {
      load_rows<Number<Real>>(from, given, kernel == Kernel::c2c ? n() : n() / 2 + 1,
                              [&](int j) -> Number<Real>& { return row(j); });
    } else if (columns_.is_paired) {
      load_rows<Real>(from, given, n(),
                      [&](int j) -> Real& { return reinterpret_cast<Real*>(&row(j >> 1))[j & 1]; });
    } else {
      load_rows<Real>(from, given, n(), [&](int j) -> Real& {
        row(j).im = 0;
        return row(j).re;
      });
    }
  }

  [[nodiscard]] __device__ Number<Real> twiddled(Number<Real> value, int power,
                                                 const ColumnStage& stage) const {
    return stage.step == 1 ? value : value * roots_[power * stage.root_step];
  }

  template <int Radix>
  __device__ void butterflies(const ColumnStage& stage) const {
    const int count = columns_.length / Radix;
    const int gap = stage.step * pitch_;
    for (int b = first_; b < count; b += stride_) {
      const int run = steps_in(b, stage);
      const int j = b - run * stage.step;
      Number<Real>* const rows = &row(run * stage.step * Radix + j);
      const auto store = [&](int k, Number<Real> value) {
        rows[k * gap] = k == 0 ? value : twiddled(value, k * j, stage);
      };
      std::array<Number<Real>, Radix> x;
#pragma unroll
      for (int k = 0; k < Radix; ++k) x[k] = rows[k * gap];
      if constexpr (Radix % 2 == 0) {
        transform_few(x);
#pragma unroll
        for (int k = 0; k < Radix; ++k) store(k, x[k]);
      } else {
        transform_odd(x, count, store);
      }
    }
  }

  /// Terms t and −t share a cosine and a sine, as bins k and −k do.
  template <std::size_t Size, class Store>
  __device__ void transform_odd(std::array<Number<Real>, Size>& x, int root_step,
                                const Store& store) const {
    constexpr int radix = Size;
    Number<Real> total = x[0];
#pragma unroll
    for (int t = 1; t <= radix / 2; ++t) {
      const Number<Real> difference = x[t] - x[radix - t];
      x[t] = x[t] + x[radix - t];
      x[radix - t] = times_minus_i(difference);
      total = total + x[t];
    }
    store(0, total);
#pragma unroll
    for (int k = 1; k <= radix / 2; ++k) {
      Number<Real> even = x[0];
      Number<Real> odd{};
#pragma unroll
      for (int t = 1; t <= radix / 2; ++t) {
        const Number<Real> w = roots_[k * t % radix * root_step];
        even = plus_scaled(even, w.re, x[t]);
        odd = plus_scaled(odd, w.im, x[radix - t]);
      }
      store(k, even - odd);
      store(radix - k, even + odd);
    }
  }

  /// As transform_odd, for a prime that outgrows the registers. Several threads read all of one
  /// butterfly, and each makes a few of its pairs of bins.
  __device__ void shared_butterflies(const ColumnStage& stage) const {
    const int radix = stage.radix;
    const int count = columns_.length / radix;
    const int gap = stage.step * pitch_;
    const int team = threads_for_prime(radix);
    const int teams = stride_ / team;
    const int first_bin = first_ % team * pairs_per_thread;
    for (int begin = 0; begin < count; begin += teams) {
      const int b = begin + first_ / team;
      const bool has_work = b < std::min(count, begin + teams);
      const int run = steps_in(b, stage);
      const int j = b - run * stage.step;
      Number<Real>* const rows = &row(run * stage.step * radix + j);
      std::array<Number<Real>, pairs_per_thread> even{};
      std::array<Number<Real>, pairs_per_thread> odd{};
      std::array<int, pairs_per_thread> root{};
      for (int t = 1; has_work && t <= radix / 2; ++t) {
        const Number<Real> sum = rows[t * gap] + rows[(radix - t) * gap];
        const Number<Real> difference = times_minus_i(rows[t * gap] - rows[(radix - t) * gap]);
#pragma unroll
        for (int u = 0; u < pairs_per_thread; ++u) {
          root[u] += (first_bin + u) * count;
          if (root[u] >= columns_.length) root[u] -= columns_.length;
          const Number<Real> w = roots_[root[u]];
          even[u] = plus_scaled(even[u], w.re, sum);
          odd[u] = plus_scaled(odd[u], w.im, difference);
        }
      }
      const Number<Real> zeroth = has_work ? rows[0] : Number<Real>{};
      __syncthreads();
#pragma unroll
      for (int u = 0; u < pairs_per_thread; ++u) {
        const int k = first_bin + u;
        if (!has_work || k > radix / 2) continue;
        const Number<Real> both = zeroth + even[u];
        rows[k * gap] = k == 0 ? both : twiddled(both - odd[u], k * j, stage);
        if (k > 0) rows[(radix - k) * gap] = twiddled(both + odd[u], (radix - k) * j, stage);
      }
    }
  }

  __device__ void run_stage(const ColumnStage& stage) const {
    if (stage.radix == 8) return butterflies<8>(stage);
    if (stage.radix == 4) return butterflies<4>(stage);
    if (stage.radix == 2) return butterflies<2>(stage);
    if (stage.radix == 3) return butterflies<3>(stage);
    if (stage.radix == 5) return butterflies<5>(stage);
    if (stage.radix == 7) return butterflies<7>(stage);
    shared_butterflies(stage);
  }

  /// The weights of a half spectrum, with the conjugation that gives a real kernel's other
  /// direction. An edge bin is real.
  struct Weights {
    Real re, im, edge;

    __device__ Weights(const BinWeights& weights, double factor, bool conjugates)
        : re(static_cast<Real>(factor * weights.interior)),
          im(conjugates ? -re : re),
          edge(static_cast<Real>(weights.edge)) {}

    [[nodiscard]] __device__ Number<Real> interior(Number<Real> a) const {
      return {re * a.re, im * a.im};
    }
  };

  /// Makes the complex column whose inverse transform holds the samples.
  __device__ void expand_half_spectrum() const {
    const int m = columns_.length;
    const Weights weights(columns_.pass.weights, 1.0,
                          columns_.pass.direction == Direction::forward);
    for (int k = first_; 2 * k <= m; k += stride_) {
      if (k == 0) {
        const Real zero = weights.edge * row(0).re;
        const Real highest = columns_.is_paired ? weights.edge * row(m).re : Real{0};
        row(0) = {zero + highest, columns_.is_paired ? zero - highest : Real{0}};
        continue;
      }
      const Number<Real> a = weights.interior(row(k));
      if (!columns_.is_paired) {
        row(k) = a;
        row(m - k) = conjugate(a);
        continue;
      }
      const Number<Real> b = conjugate(weights.interior(row(m - k)));
      const Number<Real> odd = times_minus_i(conjugate(half_roots_[k]) * (a - b));
      row(k) = (a + b) - odd;
      row(m - k) = conjugate((a + b) + odd);
    }
  }

  __device__ void store_spectrum(char* to) const {
    const auto scale = static_cast<Real>(columns_.pass.weights.edge);
    const bool is_forward = columns_.pass.direction == Direction::forward;
    for (int k = first_; k < columns_.length; k += stride_) {
      const Number<Real> z = bin(is_forward ? k : minus(k));
      output<Number<Real>>(to, k) = {scale * z.re, scale * z.im};
    }
  }

  __device__ void store_samples(char* to) const {
    for (int j = first_; j < columns_.length; j += stride_) {
      const Number<Real> z = bin(minus(j));
      output<Real>(to, columns_.is_paired ? 2 * j : j) = z.re;
      if (columns_.is_paired) output<Real>(to, 2 * j + 1) = z.im;
    }
  }

  __device__ void store_half_spectrum(char* to) const {
    const int m = columns_.length;
    const Weights weights(columns_.pass.weights, columns_.is_paired ? 0.5 : 1.0,
                          columns_.pass.direction == Direction::inverse);
    const auto store_interior = [&](int k, Number<Real> unweighted) {
      const Number<Real> value = weights.interior(unweighted);
      output<Number<Real>>(to, k) = value;
      if (columns_.pass.kernel == Kernel::r2c_full) {
        output<Number<Real>>(to, n() - k) = conjugate(value);
      }
    };
    for (int k = first_; 2 * k <= m; k += stride_) {
      const Number<Real> a = bin(k);
      if (k == 0) {
        output<Number<Real>>(to, 0) = {weights.edge * (columns_.is_paired ? a.re + a.im : a.re), 0};
        if (columns_.is_paired) output<Number<Real>>(to, m) = {weights.edge * (a.re - a.im), 0};
      } else if (!columns_.is_paired) {
        store_interior(k, a);
      } else {
        const Number<Real> b = conjugate(bin(m - k));
        const Number<Real> odd = times_minus_i(half_roots_[k] * (a - b));
        store_interior(k, (a + b) + odd);
        if (2 * k < m) store_interior(m - k, conjugate((a + b) - odd));
      }
    }
  }

  const Columns& columns_;
  int pitch_;   ///< From a row to the next.
  int first_;   ///< Of the rows, bins or butterflies of its column that this thread takes.
  int stride_;  ///< Between those.
  Number<Real>* column_;
  Number<Real>* roots_;       ///< exp(−2πi k/m), where m is the complex length.
  Number<Real>* half_roots_;  ///< exp(−πi k/m), up to k = m/2.
  std::uint16_t* places_;     ///< The row in which the stages leave bin k.
};

template <class Real>
__global__ void __launch_bounds__(1024) transform_tile(const __grid_constant__ Columns columns) {
  extern __shared__ double2 shared_tile[];
  const Tile<Real> tile(columns, reinterpret_cast<char*>(shared_tile));
  const Index width = Index{1} << columns.width_bits;
  tile.transform(blockIdx.x * width + (threadIdx.x & (width - 1)));
}

}  // namespace

void transform_columns(Cuda backend, const Columns& columns) {
  const Executor& exec = backend.exec;
  if (exec.stop_requested()) throw Interrupted();
  const cuda::DeviceScope scope(exec.device());
  const auto kernel = columns.is_single ? transform_tile<float> : transform_tile<double>;
  cuda::require_room_for_code(exec.device(), reinterpret_cast<const void*>(kernel));
  // Always the most, as another thread may be between this call and its launch.
  cuda::check(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                           gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, exec.device())),
      "allow a kernel its shared memory");
  // Blocks start in order, so neighbouring tiles reach the memory together. Blocks that loop over
  // tiles drift apart, which costs more than each block's tables do.
  const auto blocks = static_cast<unsigned>(((columns.count - 1) >> columns.width_bits) + 1);
  kernel<<<blocks, columns.threads, columns.shared_bytes, cuda::stream_of(exec)>>>(columns);
  cuda::check(cudaGetLastError(), "launch a kernel");
}

}  // namespace amorpha::fft
