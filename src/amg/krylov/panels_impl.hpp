#pragma once

#include "amg/blocks.hpp"
#include "amg/krylov/gram_schmidt.hpp"

namespace amorpha::amg::krylov {

AMORPHA_HD inline Lane<2> squares_of(double number, double row, double shrink, double row_shrink) {
  const double plain = number * shrink;
  const double weighted = number * row * row_shrink;
  return {plain * plain, weighted * weighted};
}

[[nodiscard]] inline Factors<1> as_factors(const Sources& sources) {
  Factors<1> factors;
  for (int c = 0; c < max_width; ++c) factors[0][c] = static_cast<double>(sources[c]);
  return factors;
}

template <class Backend, class T>
Factors<2> dots_in(Backend backend, Layout layout, double* scratch, const T* z, const double* r,
                   const double* q) {
  return reduce_lanes<2, Sum>(backend, layout, scratch, {}, Factors<1>{},
                              [=] AMORPHA_HD(Index k, double, const Lane<1>&) {
                                return Lane<2>{z[k] * r[k], z[k] * q[k]};
                              });
}

template <class Backend, class T>
void add_in(Backend backend, Layout layout, const Numbers& a, const T* x, const Numbers& b,
            const double* y, double* out) {
  if (b == Numbers{}) {
    for_each_lane(
        backend, layout, {}, Factors<1>{a},
        [=] AMORPHA_HD(Index k, double, const Lane<1>& lane) { out[k] = times(lane[0], x[k]); });
    return;
  }
  for_each_lane(backend, layout, {}, Factors<2>{a, b},
                [=] AMORPHA_HD(Index k, double, const Lane<2>& lane) {
                  out[k] = times(lane[0], x[k]) + times(lane[1], y[k]);
                });
}

/// An item takes `Columns` columns of one node. `Size` is the blocks' size, or 0 for any.
template <int Columns, int Size, class Backend, class T>
void divide_blocks(Backend backend, Layout layout, BlockInverses inverses, const double* r,
                   const Numbers& shrinks, T* c) {
  const int part_bits = Columns == 1 ? 0 : layout.bits - 2;
  for_each(backend, layout.rows / inverses.size << part_bits, [=] AMORPHA_HD(Index item) {
    const int size = Size > 0 ? Size : inverses.size;
    const int width = Columns == 1 ? 1 : layout.width();
    const Index node = Columns == 1 ? item : item >> part_bits;
    const Index first = Columns == 1 ? 0 : (item - (node << part_bits)) * Columns;
    const double* from = r + node * size * width + first;
    for (Index line = node * size; line < (node + 1) * size; ++line) {
      Lane<Columns> sums{};
      for (int k = 0; k < size; ++k) {
        const double factor = inverses.factor * inverses.numbers[line * size + k];
        for (int m = 0; m < Columns; ++m) {
          sums[m] += factor * (shrinks[first + m] * from[k * width + m]);
        }
      }
      for (int m = 0; m < Columns; ++m) c[line * width + first + m] = static_cast<T>(sums[m]);
    }
  });
}

template <class Backend, class T>
void divide_in(Backend backend, Layout layout, BlockInverses inverses, const double* r,
               const Numbers& shrinks, T* c) {
  if (inverses.size == 1) {
    for_each_lane(backend, layout, {inverses.numbers}, Factors<1>{shrinks},
                  [=] AMORPHA_HD(Index k, double inverse, const Lane<1>& lane) {
                    c[k] =
                        static_cast<T>((inverses.factor * inverse) * (lane[0] * read_only(r + k)));
                  });
  } else if (layout.bits > 0) {
    divide_blocks<4, 0>(backend, layout, inverses, r, shrinks, c);
  } else if (inverses.size == 2) {
    divide_blocks<1, 2>(backend, layout, inverses, r, shrinks, c);
  } else {
    divide_blocks<1, 0>(backend, layout, inverses, r, shrinks, c);
  }
}

template <class Backend>
class PanelsOn final : public Panels {
 public:
  PanelsOn(Backend on, Layout shape)
      : Panels(on.exec, shape), scratch_(on.exec, {scratch_size(on, shape, 2)}) {}

  void load(View<const double, 2> from, const Sources& sources, double* to) override {
    const int bits = layout().bits;
    for_each_lane(backend(), layout(), {}, as_factors(sources),
                  [=] AMORPHA_HD(Index k, double, const Lane<1>& source) {
                    to[k] = source[0] < 0.0 ? 0.0 : from(k >> bits, source[0]);
                  });
  }

  void store(const double* from, View<double, 2> to, const Sources& sources) override {
    const int bits = layout().bits;
    for_each_lane(backend(), layout(), {}, as_factors(sources),
                  [=] AMORPHA_HD(Index k, double, const Lane<1>& source) {
                    if (source[0] >= 0.0) to(k >> bits, source[0]) = from[k];
                  });
  }

  Factors<2> largest(const double* x, RowFactor rows) override {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return reduce_lanes<2, Greatest>(backend(), layout(), scratch_.data(), rows, Factors<1>{},
                                     [=] AMORPHA_HD(Index k, double row, const Lane<1>&) {
                                       const double size = std::abs(x[k]);
                                       const double weighted = size * std::abs(row);
                                       return Lane<2>{size == size ? size : infinity, weighted};
                                     });
  }

  Factors<2> squares(const double* x, const Gauge& gauge) override {
    return sum<2>(gauge.rows, gauge.shrinks,
                  [=] AMORPHA_HD(Index k, double row, const Lane<2>& lane) {
                    return squares_of(x[k], row, lane[0], lane[1]);
                  });
  }

  Numbers dot(const double* x, const double* y, RowFactor rows) override {
    return sum<1>(rows, Factors<1>{}, [=] AMORPHA_HD(Index k, double row, const Lane<1>&) {
      return Lane<1>{std::abs(row) * x[k] * y[k]};
    })[0];
  }

  Factors<2> dots(Correction z, const double* r, const double* q) override {
    return std::visit(
        [&](auto* from) { return dots_in(backend(), layout(), scratch_.data(), from, r, q); }, z);
  }

  void add(const Numbers& a, const double* x, const Numbers& b, const double* y,
           double* out) override {
    add_in(backend(), layout(), a, x, b, y, out);
  }

  void blend(const Numbers& a, Correction z, const Numbers& b, double* p) override {
    PanelKernels<Backend>::blend(backend(), layout(), a, z, b, p);
  }

  Factors<2> advance(const Numbers& alpha, const double* p, const double* q, double* x, double* r,
                     const Gauge& gauge) override {
    return sum<2>(gauge.rows, Factors<3>{alpha, gauge.shrinks[0], gauge.shrinks[1]},
                  [=] AMORPHA_HD(Index k, double row, const Lane<3>& lane) {
                    const double rest = r[k] - times(lane[0], q[k]);
                    const double moved = x[k] + times(lane[0], p[k]);
                    x[k] = moved;
                    r[k] = rest;
                    return squares_of(rest, row, lane[1], lane[2]);
                  });
  }

  Factors<2> follow(const Numbers& a, double* r, const PerColumn<Complex>& b, const double* v,
                    const Gauge& gauge) override {
    Factors<5> factors{gauge.shrinks[0], gauge.shrinks[1], a};
    for (int c = 0; c < max_width; ++c) {
      factors[3][c] = b[c].real();
      factors[4][c] = b[c].imag();
    }
    if (factors[4] == Numbers{}) {
      return sum<2>(gauge.rows, factors, [=] AMORPHA_HD(Index k, double row, const Lane<5>& lane) {
        const double rest = lane[2] * r[k] + times(lane[3], v[k]);
        r[k] = rest;
        return squares_of(rest, row, lane[0], lane[1]);
      });
    }
    const Layout shape = layout();
    return sum<2>(gauge.rows, factors, [=] AMORPHA_HD(Index k, double row, const Lane<5>& lane) {
      const double rest =
          lane[2] * r[k] + times(lane[3], v[k]) + times(lane[4], shape.turned(v, k));
      r[k] = rest;
      return squares_of(rest, row, lane[0], lane[1]);
    });
  }

  void satisfy_dirichlet(const KrylovSystem& system, const double* b, double* x) override {
    const double* scales = system.scales;
    const double* diagonal = system.diagonal;
    const int bits = layout().bits;
    for_each(backend(), layout().size(), [=] AMORPHA_HD(Index k) {
      if (scales[k >> bits] == 0.0) x[k] = b[k] / diagonal[k >> bits];
    });
  }

  void multiply_sizes(const Matrix& matrix, const double* x, double* out) override {
    const Blocks a = blocks_of(matrix);
    const int bits = layout().bits;
    for_each(backend(), layout().size(), [=] AMORPHA_HD(Index k) {
      const auto line = static_cast<Node>(k >> bits);
      const double* column = x + (k - (Index{line} << bits));
      const Node node = line / a.height;
      double total = 0.0;
      for (Node entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
        const double* values = a.block(entry) + Index{line % a.height} * a.width;
        const Index first = Index{a.rows.columns[entry]} * a.width;
        for (int c = 0; c < a.width; ++c)
          total += std::abs(values[c] * column[(first + c) << bits]);
      }
      out[k] = total;
    });
  }

  Array<double, 1> row_weights(const KrylovSystem& system) override {
    if (!system.row_power && system.row_sizes == nullptr) return {};
    Array<double, 1> result(exec(), {layout().rows});
    double* weights = result.data();
    if (system.row_power) {
      const double* scales = system.scales;
      const double root = std::sqrt(std::sqrt(system.sizes.low) * std::sqrt(system.sizes.high));
      const int power = *system.row_power;
      for_each(backend(), result.size(),
               [=] AMORPHA_HD(Index row) { weights[row] = raised(scales[row] * root, power); });
      return result;
    }
    const double* sizes = system.row_sizes;
    const Range<double> range = reduce(
        backend(), result.size(), Range<double>{},
        [=] AMORPHA_HD(Index row) { return Range<double>{sizes[row], sizes[row]}; }, Merge{});
    const double typical = std::sqrt(range.low) * std::sqrt(range.high);
    for_each(backend(), result.size(),
             [=] AMORPHA_HD(Index row) { weights[row] = typical / sizes[row]; });
    return result;
  }

  void scale_weighted(const Numbers& a, const double* x, const double* weights,
                      double* out) override {
    for_each_lane(backend(), layout(), {weights}, Factors<1>{a},
                  [=] AMORPHA_HD(Index k, double weight, const Lane<1>& lane) {
                    out[k] = times(lane[0], gated(weight, x[k]));
                  });
  }

  std::vector<Projection> project(const Basis& basis, const double* first,
                                  const double* second) override {
    return krylov::project(backend(), layout(), basis, first, second);
  }

  Numbers accumulate(const Basis& basis, std::span<const PerColumn<Complex>> coefficients,
                     const double* x, double* out) override {
    return krylov::accumulate(backend(), layout(), scratch_.data(), basis, coefficients, x, out);
  }

 private:
  [[nodiscard]] Backend backend() const { return {exec()}; }

  template <std::size_t K, std::size_t M, class Body>
  Factors<K> sum(RowFactor rows, const Factors<M>& factors, const Body& body) {
    return reduce_lanes<K, Sum>(backend(), layout(), scratch_.data(), rows, factors, body);
  }

  Array<double, 1> scratch_;
};

template <class Backend>
std::unique_ptr<Panels> PanelKernels<Backend>::make(Backend backend, Layout layout) {
  return std::make_unique<PanelsOn<Backend>>(backend, layout);
}

template <class Backend>
void PanelKernels<Backend>::blend(Backend backend, Layout layout, const Numbers& a, Correction z,
                                  const Numbers& b, double* p) {
  std::visit([&](auto* from) { add_in(backend, layout, a, from, b, p, p); }, z);
}

template <class Backend>
void PanelKernels<Backend>::divide(Backend backend, Layout layout, BlockInverses inverses,
                                   const double* r, const Numbers& shrinks,
                                   std::variant<float*, double*> c) {
  std::visit([&](auto* to) { divide_in(backend, layout, inverses, r, shrinks, to); }, c);
}

}  // namespace amorpha::amg::krylov
