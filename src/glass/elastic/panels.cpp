#include "glass/elastic/panels_impl.hpp"
#include "glass/elastic/wide_backend.hpp"

namespace amorpha::glass {

extern template struct PanelKernels<Cuda>;
extern template struct SumKernels<Cuda>;

PanelStore::PanelStore(const Executor& exec, Index count, Index lines, int width)
    : numbers_(exec, {count * lines * width + wide_panel}) {
  constexpr std::size_t cache_line = wide_panel * sizeof(double);
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(numbers_.data()) % cache_line;
  panels_ = {numbers_.data() + skipped / sizeof(double), count, lines, width};
  dispatch(exec,
           [&]<class Backend>(Backend backend) { SumKernels<Backend>::clear(backend, numbers_); });
}

Dense gram(const Executor& exec, const Panels& a, const Panels& b) {
  // Longer stretches for more vectors keep the partial sums smaller than the vectors.
  const Index stretch = std::max<Index>(128, 2 * std::min(a.vectors(), b.vectors()));
  Array<double, 2> partial(exec, {(a.lines + stretch - 1) / stretch, a.vectors() * b.vectors()});
  dispatch_packs(exec, b.width, [&]<class Backend>(Backend backend) {
    PanelKernels<Backend>::gram(backend, a, b, stretch, partial.data());
  });
  Dense product(a.vectors(), b.vectors());
  std::ranges::copy(column_sums(exec, std::move(partial)), product.row(0));
  return product;
}

void combine(const Executor& exec, const Panels& base, const Panels& a, const Dense& c,
             const Panels& out) {
  const Dense padded = c.part(0, 0, a.vectors(), out.vectors());
  const Array<double, 2> placed =
      to_device(exec, View<const double, 2>(padded.row(0), {padded.rows(), padded.columns()}));
  dispatch_packs(exec, out.width, [&]<class Backend>(Backend backend) {
    PanelKernels<Backend>::combine(backend, base.data, a, placed.data(), out);
  });
}

void copy(const Executor& exec, const Panels& from, const Panels& to) {
  copy_bytes(exec, from.data, exec.device(), to.data, exec.device(),
             static_cast<std::size_t>(from.size()) * sizeof(double));
}

std::vector<double> column_sums(const Executor& exec, Array<double, 2> terms, Index maxima) {
  if (terms.extent(0) == 0) return std::vector<double>(static_cast<std::size_t>(terms.extent(1)));
  while (terms.extent(0) > 1) {
    terms = dispatch(exec, [&]<class Backend>(Backend backend) {
      return SumKernels<Backend>::fold(backend, terms, maxima);
    });
  }
  const Array<double, 2> sums = to_host(exec, std::move(terms));
  return {sums.data(), sums.data() + sums.size()};
}

}  // namespace amorpha::glass
