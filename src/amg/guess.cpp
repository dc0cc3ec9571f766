#include "amg/guess.hpp"

#include "amg/kernels.hpp"
#include "amg/panel.hpp"
#include "amg/spectrum.hpp"

namespace amorpha::amg {

Guessed best_guess(const Executor& exec, const Matrix& a, const Survey& survey) {
  // A boundary alone leaves a smaller mean mismatch.
  const double rough_mismatch = has_unit_diagonal(survey) ? 1e-6 : 0.04;
  constexpr double clear_gain = 0.8;
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    Array<double, 1> vector(exec, {a.shape().rows});
    Array<double, 1> product(exec, {a.shape().rows});
    Guessed best;
    double least = std::numeric_limits<double>::infinity();
    for (const Guess guess : {Guess::constant, Guess::inverse_root, Guess::inverse}) {
      if (least <= rough_mismatch || (guess == Guess::inverse && survey.sign != 0.0)) break;
      CandidateKernels<Backend>::write_guess(backend, survey, guess, 1, 0, vector.data());
      combine<double>(backend, a, vector.data(), {}, product.data());
      const double mismatch =
          CandidateKernels<Backend>::mismatch(backend, survey, vector.data(), product.data());
      if (mismatch >= clear_gain * least) continue;
      least = mismatch;
      best = {guess, mismatch > rough_mismatch, mismatch};
    }
    return best;
  });
}

Array<double, 2> guessed_candidates(const Executor& exec, const Matrix& a, const Survey& survey,
                                    Guessed guessed, const Diagonal& diagonal, double radius) {
  const std::size_t rounds = has_unit_diagonal(survey) ? 16 : 4;
  const std::vector<double> weights = step_weights(Smoother::chebyshev, 2, radius);
  const Index n = a.shape().rows;
  Array<double, 2> candidates(exec, {n, diagonal.size});
  Array<double, 2> storage(exec, {guessed.is_rough ? 3 : 1, n});
  double* vector = storage.data();
  dispatch(exec, [&]<class Backend>(Backend backend) {
    for (int component = 0; component < diagonal.size; ++component) {
      CandidateKernels<Backend>::write_guess(backend, survey, guessed.guess, diagonal.size,
                                             component, vector);
      for (std::size_t step = 0; guessed.is_rough && step < rounds * weights.size(); ++step) {
        double* product = vector + n;
        double* change = product + n;
        combine<double>(backend, a, vector, {}, product);
        divide_panel(exec, n, 1, {diagonal.inverses.data(), diagonal.size, 1.0}, product, {1.0},
                     change);
        VectorKernels<Backend>::add(backend, n, 1.0, vector, -weights[step % weights.size()],
                                    change, vector);
      }
      VectorKernels<Backend>::scatter(backend, vector, candidates.view(), component);
    }
    if (guessed.is_rough) {
      CandidateKernels<Backend>::clear_held(backend, survey.free_scales(), candidates);
    }
  });
  return candidates;
}

}  // namespace amorpha::amg
