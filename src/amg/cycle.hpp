#pragma once

#include "amg/columns.hpp"
#include "amg/levels.hpp"
#include "amg/preconditioner.hpp"

namespace amorpha::amg {

/// Runs a hierarchy's cycle in the precision T, and owns the vectors that it needs.
template <class Backend, class T>
class Cycler final : public Preconditioner {
 public:
  /// Its vectors are panels of that `width`.
  Cycler(Backend backend, const Multigrid& data, int width = 1) : data_(data), width_(width) {
    storage_.emplace_back(backend.exec, std::array<Index, 2>{3, data.a->shape().rows * width});
    for (const CycleLevel& level : data.cycle) {
      storage_.emplace_back(backend.exec,
                            std::array<Index, 2>{3, level.restrictor.shape().rows * width});
    }
  }

  [[nodiscard]] int width() const override { return width_; }

  /// A typical size of the diagonal.
  [[nodiscard]] double gain() const override {
    return std::sqrt(data_.survey.sizes.low) * std::sqrt(data_.survey.sizes.high);
  }

  Correction apply(const Executor& exec, const double* r, const PerColumn<double>& sizes) override {
    exec_ = &exec;
    const BlockInverses inverses{data_.divisors.front().inverses.data(),
                                 static_cast<int>(data_.a->block().rows), gain()};
    divide_panel(exec, data_.a->shape().rows, width_, inverses, r, sizes, vector(0, 0));
    return visit(0, nullptr);
  }

 private:
  /// A level's right-hand side is its vector 0; 1 and 2 take turns to hold the solution.
  T* vector(std::size_t level, Index which) {
    return storage_[level].data() + which * storage_[level].extent(1);
  }

  void pass(const Matrix& a, const T* x, Combination<T> combination, T* out) {
    if (width_ == 1) return combine<T>(Backend{*exec_}, a, x, combination, out);
    combine_columns<T>(Backend{*exec_}, a, width_, x, combination, out);
  }

  void pass(const std::variant<Matrix, Stencil>& a, const T* x, Combination<T> combination,
            T* out) {
    if (const auto* matrix = std::get_if<Matrix>(&a)) return pass(*matrix, x, combination, out);
    std::get<Stencil>(a).combine(*exec_, x, combination, out, width_);
  }

  /// Improves the level's solution `x`, or one of zero.
  const T* visit(std::size_t number, const T* x) {
    const T* c = vector(number, 0);
    const auto spare = [&] { return vector(number, x == vector(number, 1) ? 2 : 1); };
    if (number == data_.cycle.size()) {
      if (!data_.coarsest) return c;
      pass(*data_.coarsest, c, {}, spare());
      return spare();
    }

    // The solution is factor × x. The first step from zero gives ω c, and so needs no pass.
    const CycleLevel& level = data_.cycle[number];
    const bool starts_at_zero = x == nullptr;
    double factor = starts_at_zero ? level.weights.front() : 1.0;
    if (starts_at_zero) x = c;
    const auto replace_x = [&](const auto& a, const T* in, Combination<T> combination) {
      T* out = spare();
      pass(a, in, combination, out);
      x = out;
      factor = 1.0;
    };
    const auto smooth = [&](double weight) {
      replace_x(level.scaled, x, {-weight * factor, factor, weight, c});
    };

    std::for_each(level.weights.begin() + (starts_at_zero ? 1 : 0), level.weights.end(), smooth);
    pass(level.scaled, x, {-factor, 0.0, 1.0, c}, spare());
    pass(level.restrictor, spare(), {}, vector(number + 1, 0));
    const T* coarse = visit(number + 1, nullptr);
    if (data_.options.cycle == Cycle::w && number + 1 < data_.cycle.size()) {
      coarse = visit(number + 1, coarse);
    }
    replace_x(level.prolongator, coarse, {1.0, 0.0, factor, x});
    std::for_each(level.weights.begin(), level.weights.end(), smooth);
    return x;
  }

  const Executor* exec_ = nullptr;  ///< Of the call under way.
  const Multigrid& data_;
  int width_;
  std::vector<Array<T, 2>> storage_;
};

}  // namespace amorpha::amg
