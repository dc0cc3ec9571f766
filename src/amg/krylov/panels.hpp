#pragma once

// Passes over panels, fused where an iteration would read one twice. Each column has its own
// factors and results, and a term whose factor is 0 is 0 whatever its panel holds.

#include <complex>
#include <span>

#include "amg/krylov/lanes.hpp"
#include "amg/krylov_system.hpp"

namespace amorpha::amg::krylov {

using Complex = std::complex<double>;

/// A size by which numbers of at most `largest` can be divided.
[[nodiscard]] inline double unit_for(double largest) { return std::clamp(largest, 1e-300, 1e300); }

/// The widest panel up to `widest` that so many columns fill to three quarters.
[[nodiscard]] inline int panel_width(Index columns, int widest = max_width) {
  for (int width = widest; width >= 4; width /= 2) {
    if (4 * columns >= Index{3} * width) return width;
  }
  return 1;
}

/// For each column of a panel, that of a view, or −1 for none.
using Sources = PerColumn<Index>;

[[nodiscard]] inline Sources consecutive(Index first, Index count) {
  Sources sources = for_all_columns(Index{-1});
  for (Index c = 0; c < count; ++c) sources[c] = first + c;
  return sources;
}

/// Whether a view with a panel's width can serve as one. A GPU reads wide ones 16 bytes at a time.
[[nodiscard]] inline bool is_panel(View<const double, 2> view) {
  return view.is_packed() &&
         (view.extent(1) == 1 || reinterpret_cast<std::uintptr_t>(view.data()) % 16 == 0);
}

/// Says which two sums of squares to take: of the numbers, and of the numbers times their rows'
/// factors. Each number is first shrunk, to keep the squares within range.
struct Gauge {
  RowFactor rows;
  Factors<2> shrinks;
};

/// Vectors under the inner product Σₖ Wₖ² x̄ₖ yₖ.
struct Basis {
  std::span<const double* const> vectors;
  const double* weights = nullptr;  ///< W for each row; by default 1.
  bool is_complex = false;
};

/// A basis vector's inner products with two others.
struct Projection {
  PerColumn<Complex> first;
  PerColumn<Complex> second;
};

/// Runs the passes for one layout on the executor's device. It serves one thread at a time.
class Panels {
 public:
  Panels(const Executor& exec, Layout layout) : exec_(&exec), layout_(layout) {}
  Panels(const Panels&) = delete;
  Panels& operator=(const Panels&) = delete;
  virtual ~Panels() = default;

  [[nodiscard]] static std::unique_ptr<Panels> make(const Executor& exec, Index rows, int width);

  /// Later passes run on this executor, which has the same device.
  void run_on(const Executor& exec) { exec_ = &exec; }

  [[nodiscard]] const Executor& exec() const { return *exec_; }
  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] Array<double, 2> new_panel() const {
    return {*exec_, {layout_.rows, layout_.width()}};
  }

  /// A column without a source becomes 0.
  virtual void load(View<const double, 2> from, const Sources& sources, double* to) = 0;
  virtual void store(const double* from, View<double, 2> to, const Sources& sources) = 0;

  /// The largest of the numbers' sizes, without and with their rows' factors. NaN counts as
  /// infinity.
  virtual Factors<2> largest(const double* x, RowFactor rows) = 0;
  virtual Factors<2> squares(const double* x, const Gauge& gauge) = 0;
  /// Σₖ |row factor| xₖ yₖ
  virtual Numbers dot(const double* x, const double* y, RowFactor rows) = 0;
  /// z · r and z · q
  virtual Factors<2> dots(Correction z, const double* r, const double* q) = 0;

  /// out = a x + b y, where `out` may be y, or else x.
  virtual void add(const Numbers& a, const double* x, const Numbers& b, const double* y,
                   double* out) = 0;
  /// p = a z + b p
  virtual void blend(const Numbers& a, Correction z, const Numbers& b, double* p) = 0;
  /// x += α p and r −= α q, and then r's squares.
  virtual Factors<2> advance(const Numbers& alpha, const double* p, const double* q, double* x,
                             double* r, const Gauge& gauge) = 0;
  /// r = a r + b v, and then r's squares. The rows pair up to complex numbers if b is not real.
  virtual Factors<2> follow(const Numbers& a, double* r, const PerColumn<Complex>& b,
                            const double* v, const Gauge& gauge) = 0;

  /// xᵢ = bᵢ / aᵢᵢ on the Dirichlet rows.
  virtual void satisfy_dirichlet(const KrylovSystem& system, const double* b, double* x) = 0;
  /// out = |A| |x|
  virtual void multiply_sizes(const sparse::Matrix& a, const double* x, double* out) = 0;
  /// The weights that GMRES gives the rows; see KrylovSystem::row_power. Empty if all are 1.
  virtual Array<double, 1> row_weights(const KrylovSystem& system) = 0;

  /// out = a x on the rows whose weight is not 0, and 0 on the others.
  virtual void scale_weighted(const Numbers& a, const double* x, const double* weights,
                              double* out) = 0;
  /// ⟨v, first⟩ and ⟨v, second⟩ for each basis vector v, in one pass.
  virtual std::vector<Projection> project(const Basis& basis, const double* first,
                                          const double* second) = 0;
  /// out = x + Σ coefficient × v over the basis, and 0 on rows of weight 0. Gives ⟨out, out⟩.
  virtual Numbers accumulate(const Basis& basis, std::span<const PerColumn<Complex>> coefficients,
                             const double* x, double* out) = 0;

 private:
  const Executor* exec_;
  Layout layout_;
};

/// Panels::blend() for any layout.
void blend(const Executor& exec, Layout layout, const Numbers& a, Correction z, const Numbers& b,
           double* p);

/// What panels.cpp and panels.cu compile.
template <class Backend>
struct PanelKernels {
  static std::unique_ptr<Panels> make(Backend backend, Layout layout);
  static void blend(Backend backend, Layout layout, const Numbers& a, Correction z,
                    const Numbers& b, double* p);
  static void divide(Backend backend, Layout layout, BlockInverses inverses, const double* r,
                     const Numbers& shrinks, std::variant<float*, double*> c);
};

extern template struct PanelKernels<Cpu>;
extern template struct PanelKernels<Cuda>;

}  // namespace amorpha::amg::krylov
