#include <amorpha/fft/functions.hpp>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <thread>

#include "support.hpp"

namespace amorpha::fft {
namespace {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;
using testing::download;
using testing::upload;

Index count(const Shape& shape) {
  Index total = 1;
  for (const Index extent : shape) total *= extent;
  return total;
}

Shape index_of(Index flat, const Shape& shape) {
  Shape index(shape.size());
  for (std::size_t a = shape.size(); a-- > 0; flat /= shape[a]) index[a] = flat % shape[a];
  return index;
}

Numbers noise(Index size, bool is_complex, std::mt19937& random) {
  std::uniform_real_distribution<float> uniform(-1, 1);
  Numbers values(size);
  for (Number& value : values) value = {uniform(random), is_complex ? uniform(random) : 0.0F};
  return values;
}

/// An array in shuffled order of axes, with gaps, reversed axes and an offset. All of its memory
/// that is not an element holds a guard value.
class Scattered {
 public:
  Scattered(const Executor& exec, const Shape& shape, bool is_complex, const Numbers& values,
            std::mt19937& random)
      : exec_(exec), shape_(shape), steps_(shape.size()), parts_(is_complex ? 2 : 1) {
    const bool is_plain = random() % 3 == 0;
    const auto sometimes = [&] { return !is_plain && random() % 4 == 0; };
    Axes order;
    for (std::size_t a = shape.size(); a-- > 0;) order.push_back(static_cast<int>(a));
    if (sometimes()) std::shuffle(order.begin(), order.end(), random);
    Index span = parts_ * (sometimes() ? 2 : 1);
    first_ = sometimes() ? parts_ : 0;
    for (const int a : order) {
      steps_[a] = sometimes() ? -span : span;
      if (steps_[a] < 0) first_ += (shape[a] - 1) * span;
      span *= shape[a] + (sometimes() ? 1 : 0);
    }
    std::vector<double> memory(span + parts_, guard);
    for (Index i = 0; i < std::ssize(values); ++i) {
      memory[place(i)] = values[i].real();
      if (is_complex) memory[place(i) + 1] = values[i].imag();
    }
    memory_ = upload(exec, memory);
  }

  Output operand() {
    Shape strides = steps_;
    for (Index& stride : strides) stride *= sizeof(double);
    return {memory_.data() + first_, parts_ == 2 ? Element::complex128 : Element::float64, shape_,
            strides, exec_.device()};
  }

  /// Also checks the guards.
  [[nodiscard]] Numbers values() const {
    std::vector<double> memory = download(exec_, memory_);
    Numbers found(count(shape_));
    for (Index i = 0; i < std::ssize(found); ++i) {
      found[i].real(std::exchange(memory[place(i)], guard));
      if (parts_ == 2) found[i].imag(std::exchange(memory[place(i) + 1], guard));
    }
    EXPECT_EQ(std::ranges::count(memory, guard), std::ssize(memory));
    return found;
  }

 private:
  static constexpr double guard = 777.0;

  [[nodiscard]] Index place(Index flat) const {
    const Shape index = index_of(flat, shape_);
    return std::inner_product(index.begin(), index.end(), steps_.begin(), first_);
  }

  const Executor& exec_;
  Shape shape_;
  Shape steps_;
  Index parts_;
  Index first_ = 0;
  Array<double, 1> memory_;
};

struct Case {
  Kernel kernel;
  Direction direction;
  Shape shape;
  Options options;  ///< With all of `s` and `axes`.
};

Case random_case(std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Case c{static_cast<Kernel>(below(4)), static_cast<Direction>(below(2)), Shape(1 + below(5)), {}};
  const int longest = std::array{40, 12, 7, 5, 4}.at(c.shape.size() - 1);
  for (Index& extent : c.shape) {
    c.options.axes.push_back(static_cast<int>(c.options.axes.size()));
    extent = 1 + below(longest);
  }
  std::shuffle(c.options.axes.begin(), c.options.axes.end(), random);
  c.options.axes.resize(1 + below(static_cast<int>(c.shape.size())));
  for (const int axis : c.options.axes) {
    c.options.s.push_back(below(4) == 0 ? 1 + below(longest) : c.shape[axis]);
  }
  if (c.kernel == Kernel::c2r && below(4) > 0) {
    c.shape[c.options.axes.back()] = c.options.s.back() / 2 + 1;
  }
  c.options.norm = static_cast<Norm>(below(3));
  return c;
}

/// The definition, term by term.
Numbers direct_sum(const Case& c, const Numbers& x, const Shape& output_shape) {
  const auto& [s, axes, norm] = c.options;
  const bool is_forward = c.direction == Direction::forward;
  const double power = norm == Norm::ortho ? 0.5 : (norm == Norm::forward) == is_forward ? 1 : 0;
  const double scale = std::pow(static_cast<double>(count(s)), -power);
  Numbers y(count(output_shape));
  for (Index out = 0; out < std::ssize(y); ++out) {
    const Shape k = index_of(out, output_shape);
    for (Index term = 0; term < count(s); ++term) {
      const Shape along = index_of(term, s);
      const bool is_mirrored = c.kernel == Kernel::c2r && 2 * along.back() > s.back();
      Shape j = k;
      double turns = 0.0;
      for (std::size_t a = 0; a < axes.size(); ++a) {
        j[axes[a]] = is_mirrored ? (s[a] - along[a]) % s[a] : along[a];
        turns += static_cast<double>(along[a] * k[axes[a]] % s[a]) / static_cast<double>(s[a]);
      }
      if (!std::ranges::equal(j, c.shape, std::less{})) continue;
      Index in = 0;
      for (std::size_t a = 0; a < j.size(); ++a) in = in * c.shape[a] + j[a];
      y[out] += (is_mirrored ? std::conj(x[in]) : x[in]) *
                std::polar(scale, (is_forward ? -2 : 2) * std::numbers::pi * turns);
    }
    if (c.kernel == Kernel::c2r) y[out].imag(0.0);
  }
  return y;
}

double inner(const Numbers& a, const Numbers& b) {
  double sum = 0.0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (std::conj(a[i]) * b[i]).real();
  return sum;
}

template <class A, class B>
double distance(const std::vector<A>& a, const std::vector<B>& b) {
  EXPECT_EQ(a.size(), b.size());
  double sum = 0.0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    sum += std::norm(Number(a[i]) - Number(b[i]));
  }
  return std::sqrt(sum);
}

template <int Rank, class T>
View<T, Rank> shaped(Array<T, 1>& array, const typename View<T, Rank>::Shape& shape) {
  return {array.data(), shape, View<T, Rank>::packed_strides(shape), array.device()};
}

/// Checks a transform and its adjoint, in layouts that are drawn at random.
void expect_definition(const Executor& exec, const Case& c, std::mt19937& random) {
  SCOPED_TRACE(concat("kernel ", static_cast<int>(c.kernel), ", shape ",
                      ::testing::PrintToString(c.shape), ", axes ",
                      ::testing::PrintToString(c.options.axes)));
  const Transform transform(c.kernel, c.direction, c.shape, c.options);
  const Shape& shape = transform.output_shape();
  const bool takes_complex = c.kernel == Kernel::c2c || c.kernel == Kernel::c2r;
  const bool gives_complex = c.kernel != Kernel::c2r;
  const Numbers x = noise(count(c.shape), takes_complex, random);
  const Numbers g = noise(count(shape), gives_complex, random);
  Scattered input(exec, c.shape, takes_complex, x, random);
  Scattered output(exec, shape, gives_complex, {}, random);
  Scattered gradient(exec, shape, gives_complex, g, random);
  Scattered result(exec, c.shape, takes_complex, {}, random);
  transform.apply(exec, input.operand(), output.operand());
  transform.apply_adjoint(exec, gradient.operand(), result.operand());

  const Numbers y = direct_sum(c, x, shape);
  const double size = std::sqrt(inner(y, y)) + 1.0;
  EXPECT_LT(distance(output.values(), y), 1e-14 * size);
  EXPECT_NEAR(inner(result.values(), x), inner(g, y), 1e-13 * size);
  EXPECT_TRUE(input.values() == x && gradient.values() == g);
}

class Fourier : public testing::OnEachDevice {
 protected:
  std::mt19937 random{6};
};
AMORPHA_ON_EACH_DEVICE(Fourier);

TEST_P(Fourier, KernelsAndAdjointsFollowTheDefinitionInAnyLayout) {
  // compute-sanitizer is slow, and asks for fewer.
  const int trials = std::getenv("AMORPHA_FEW_TRIALS") == nullptr ? 400 : 60;
  for (int trial = 0; trial < trials; ++trial) {
    SCOPED_TRACE(concat("trial ", trial));
    expect_definition(exec, random_case(random), random);
  }
}

TEST_P(Fourier, AMiddleAxisOfEachKindOfLengthFollowsTheDefinition) {
  // Each kind of stage comes alone and with others, in even and odd lengths. 131 has no stage.
  for (const Index n : {2, 3, 16, 17, 45, 64, 77, 120, 127, 131, 143, 182, 256}) {
    for (int k = 0; k < 8; ++k) {
      const auto kernel = static_cast<Kernel>(k % 4);
      const Index read = kernel == Kernel::c2r ? n / 2 + 1 : n;
      const Shape shape{2, k < 4 ? read : read - read / 3, n < 64 || n == 131 ? 21 : 3};
      const auto direction = static_cast<Direction>(random() % 2);
      expect_definition(exec, {kernel, direction, shape, {{n}, {1}, Norm::ortho}}, random);
    }
  }
}

TEST_P(Fourier, ManyColumnsGiveWhatTheSameLinesGiveAsRows) {
  // More columns than a GPU works on at once, and a last group that is not whole.
  constexpr Index n = 24;
  constexpr Index columns = 150'001;
  std::vector<float> matrix(n * columns);
  std::vector<float> transposed(n * columns);
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (Index i = 0; i < n * columns; ++i) {
    transposed[i % columns * n + i / columns] = matrix[i] = uniform(random);
  }
  Array<float, 1> x = upload(exec, matrix);
  Array<float, 1> rows = upload(exec, transposed);
  const auto half = rfft(exec, shaped<2>(x, {n, columns}), {.axis = 0});
  const auto found = download(exec, half);
  const auto by_rows = download(exec, rfft(exec, shaped<2>(rows, {columns, n})));
  auto wanted = by_rows;
  for (Index i = 0; i < std::ssize(wanted); ++i) {
    wanted[i] = by_rows[i % columns * (n / 2 + 1) + i / columns];
  }
  const double size = std::sqrt(static_cast<double>(n * columns));
  EXPECT_LT(distance(found, wanted), 1e-6 * size);
  EXPECT_LT(distance(download(exec, irfft(exec, half.view(), {.axis = 0})), matrix), 2e-7 * size);
}

TEST_P(Fourier, FillAndItsAdjointFollowTheDefinitionExactly) {
  for (int trial = 0; trial < 100; ++trial) {
    const Case c = random_case(random);
    const Axes& axes = c.options.axes;
    const Index n = c.shape[axes.back()];
    const Shape shape = half_shape(c.shape, axes);
    const Numbers h = noise(count(shape), true, random);
    const Numbers g = noise(count(c.shape), true, random);
    Numbers filled(g.size());
    Numbers folded(h.size());
    Numbers doubled(h.size());
    for (Index i = 0; i < std::ssize(g); ++i) {
      Shape k = index_of(i, c.shape);
      const bool is_mirrored = 2 * k[axes.back()] > n;
      for (const int a : axes) k[a] = is_mirrored ? (c.shape[a] - k[a]) % c.shape[a] : k[a];
      Index j = 0;
      for (std::size_t a = 0; a < k.size(); ++a) j = j * shape[a] + k[a];
      filled[i] = is_mirrored ? std::conj(h[j]) : h[j];
      folded[j] += is_mirrored ? std::conj(g[i]) : g[i];
      doubled[j] += h[j];
    }

    Scattered half(exec, shape, true, h, random);
    Scattered full(exec, c.shape, true, {}, random);
    hermitian_fill(exec, half.operand(), full.operand(), axes);
    EXPECT_TRUE(full.values() == filled) << trial;
    double_interior(exec, half.operand(), half.operand(), n, axes);
    EXPECT_TRUE(half.values() == doubled) << trial;
    hermitian_fill_adjoint(exec, Scattered(exec, c.shape, true, g, random).operand(),
                           half.operand(), axes);
    EXPECT_TRUE(half.values() == folded) << trial;

    Numbers partial = filled;
    for (Index i = 0; i < std::ssize(g); ++i) {
      if (2 * index_of(i, c.shape)[axes.back()] > n) partial[i] = g[i];
    }
    Scattered in_place(exec, c.shape, true, partial, random);
    hermitian_fill_in_place(exec, in_place.operand(), axes);
    EXPECT_TRUE(in_place.values() == filled) << trial;
  }
}

TEST_P(Fourier, TheNamedFunctionsGiveKnownValues) {
  Array<float, 1> ramp = upload<float>(exec, {1, 2, 3, 4});
  const View<float, 2> square = shaped<2>(ramp, {2, 2});
  const auto expect = [&](const auto& found, const Numbers& wanted) {
    EXPECT_LT(distance(download(exec, found), wanted), 1e-5);
  };
  const Numbers values{1, 2, 3, 4};
  expect(fft(exec, ramp.view()), {10, {-2, 2}, -2, {-2, -2}});
  expect(rfft(exec, ramp.view(), {.norm = Norm::ortho}), {5, {-1, 1}, -1});
  expect(ihfft(exec, ramp.view()), {2.5, {-0.5, -0.5}, -0.5});
  expect(fft(exec, square, {.axis = 0}), {4, 6, -2, -2});
  expect(fft2(exec, square), {10, -2, -4, 0});
  expect(ifft(exec, fft(exec, ramp.view()).view()), values);
  expect(irfft(exec, rfft(exec, ramp.view(), {.n = 3}).view(), {.n = 3}), {1, 2, 3});
  expect(hfft(exec, ihfft(exec, ramp.view()).view()), values);
  expect(ifft2(exec, fftn(exec, square).view()), values);
  expect(irfft2(exec, rfft2(exec, square).view()), values);
  expect(hfft2(exec, ihfft2(exec, square).view()), values);
  const auto half = rfft(exec, ramp.view());
  expect(hermitian_fill(exec, half.view(), 4, {0}), {10, {-2, 2}, -2, {-2, -2}});
  expect(double_interior(exec, half.view(), 4, {0}), {10, {-4, 4}, -2});
  expect(hermitian_fill_adjoint(exec, half.view(), {0}), {10, {-4, 2}});

  expect(fftfreq(exec, 5, 0.1), {0, 2, 4, -4, -2});
  expect(fftfreq(exec, 4), {0, 0.25, -0.5, -0.25});
  expect(rfftfreq(exec, 4), {0, 0.25, 0.5});
  expect(rfftfreq(exec, 1), {0});
  Array<double, 1> six = upload<double>(exec, {0, 1, 2, 3, 4, 5});
  expect(fftshift(exec, shaped<2>(six, {2, 3})), {5, 3, 4, 2, 0, 1});
  expect(ifftshift(exec, shaped<2>(six, {2, 3}), {-1}), {1, 2, 0, 4, 5, 3});
}

TEST_P(Fourier, AComplexTransformWorksInPlace) {
  Array<Number, 1> x = upload(exec, noise(6 * 7 * 8, true, random));
  const View<Number, 3> view = shaped<3>(x, {6, 7, 8});
  const Numbers wanted = download(exec, ifftn(exec, view, {.axes = {2, 1}}));
  Transform(Kernel::c2c, Direction::inverse, {6, 7, 8}, {.axes = {2, 1}}).apply(exec, view, view);
  EXPECT_LT(distance(download(exec, x), wanted), 1e-14);
}

TEST_P(Fourier, ThreadsShareTheCachedPlans) {
  const Numbers values = noise(48 * 50, true, random);
  const auto spectrum = [&] {
    Array<Number, 1> x = upload(exec, values);
    return download(exec, fft2(exec, shaped<2>(x, {48, 50})));
  };
  std::vector<Numbers> found(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (Numbers& result : found) {
      threads.emplace_back([&] {
        for (int repeat = 0; repeat < 5; ++repeat) result = spectrum();
      });
    }
  }
  for (const Numbers& result : found) EXPECT_TRUE(result == spectrum());
}

TEST_P(Fourier, ACachedPlanMayBeTheFirstWorkOfAThread) {
  Array<double, 1> x = upload<double>(exec, {1, 2, 3, 4});
  Array<Number, 1> half = rfft(exec, x.view());
  x = upload<double>(exec, {4, 3, 2, 1});
  const Transform transform(Kernel::r2c, Direction::forward, {4});
  std::jthread([&] { EXPECT_NO_THROW(transform.apply(exec, x.view(), half.view())); }).join();
  EXPECT_LT(distance(download(exec, half), Numbers{10, {2, -2}, 2}), 1e-14);
}

TEST_P(Fourier, ScratchIsAtMostOneHalfSpectrum) {
  // The back ends' own: a few lines for each thread, or cuFFT's work area.
  const Shape shape{64, 64, 64};
  const std::size_t half_bytes = sizeof(Number) * 64 * 64 * 33;
  const std::size_t own = exec.is_cuda() ? half_bytes : std::size_t{64} << 10;
  const Executor two = exec.with_threads(2);
  Array<double, 1> real = upload(exec, std::vector<double>(count(shape), 1.0));
  for (const Kernel kernel : {Kernel::r2c, Kernel::r2c_full}) {
    const Transform transform(kernel, Direction::forward, shape);
    auto spectrum = detail::allocate<Number, 3>(exec, transform.output_shape());
    const std::size_t before = take_memory_use().current;
    transform.apply(two, shaped<3>(real, {64, 64, 64}), spectrum.view());
    EXPECT_LE(take_memory_use().peak - before, own);
    transform.apply_adjoint(two, spectrum.view(), shaped<3>(real, {64, 64, 64}));
    EXPECT_LE(take_memory_use().peak - before, half_bytes + own);
  }
  Array<Number, 3> half(exec, {64, 64, 33});
  const Transform back(Kernel::c2r, Direction::inverse, {64, 64, 33});
  const std::size_t before = take_memory_use().current;
  back.apply_adjoint(two, shaped<3>(real, {64, 64, 64}), half.view());
  EXPECT_LE(take_memory_use().peak - before, own);
  back.apply(two, half.view(), shaped<3>(real, {64, 64, 64}));
  EXPECT_LE(take_memory_use().peak - before, half_bytes + own);
}

TEST_P(Fourier, RefusesArraysThatDoNotFit) {
  Array<double, 1> real(exec, {8});
  Array<Number, 1> half(exec, {5});
  Array<std::complex<float>, 1> single(exec, {5});
  const Transform transform(Kernel::r2c, Direction::forward, {8});
  EXPECT_REFUSED(transform.apply(exec, real.view(), real.view()), InvalidArgument,
                 "the output has shape (8), but must have (5)");
  EXPECT_REFUSED(transform.apply(exec, real.view(), single.view()), InvalidArgument,
                 "holds complex64, but must hold complex128");
  const Output repeated(half.data(), Element::complex128, {5}, {0}, exec.device());
  EXPECT_REFUSED(transform.apply(exec, real.view(), repeated), InvalidArgument, "share memory");
  const Input inside(half.data(), Element::float64, {8}, {8}, exec.device());
  EXPECT_REFUSED(transform.apply(exec, inside, half.view()), InvalidArgument, "overlaps the input");
  const Input elsewhere(real.data(), Element::float64, {8}, {8}, Device(5));
  EXPECT_REFUSED(transform.apply(exec, elsewhere, half.view()), InvalidArgument, "is on cuda:5");
  const Input nowhere(nullptr, Element::float64, {8}, {8}, exec.device());
  EXPECT_REFUSED(transform.apply(exec, nowhere, half.view()), InvalidArgument, "address is null");
  const Input askew(real.data(), Element::float64, {8}, {4}, exec.device());
  EXPECT_REFUSED(transform.apply(exec, askew, half.view()), InvalidArgument, "not aligned");
  EXPECT_REFUSED(hermitian_fill(exec, half.view(), 10, {0}), InvalidArgument,
                 "has 5 bins on axis 0, but n = 10 has 6");
  EXPECT_REFUSED(fft(exec, real.view(), {.n = -1}), InvalidArgument, "n is -1");
  EXPECT_REFUSED(fftfreq(exec, 0), InvalidArgument, "n is 0");
}

TEST(FourierScale, HoldsPastTwoBillionPoints) {
  const Transform transform(Kernel::c2r, Direction::inverse, {2048, 2048, 1025});
  EXPECT_EQ(transform.scale(), 0x1p-33);
}

TEST(FourierPlans, OutliveTheirPlaceInTheCache) {
  const Executor exec = Executor::cpu(1);
  const std::vector<double> ones(max_cached_plans + 20, 1.0);
  for (const bool is_second_round : {false, true}) {
    for (Index n = 1; n <= std::ssize(ones); n += is_second_round ? 50 : 1) {
      const auto half = rfft(exec, View<const double, 1>(ones.data(), {n}));
      ASSERT_NEAR(half(0).real(), static_cast<double>(n), 1e-10);
    }
  }
}

}  // namespace
}  // namespace amorpha::fft
