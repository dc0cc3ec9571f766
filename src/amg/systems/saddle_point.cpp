#include "amg/systems/saddle_point.hpp"

#include <amorpha/sparse/algebra.hpp>

namespace amorpha::amg {
namespace {

/// 2 or 3 if blocks of that size are nearly full, as when a stress couples a velocity's components.
Index natural_block_size(const Executor& exec, const Matrix& a) {
  for (const Index side : {3, 2}) {
    if (a.shape().rows % side != 0) continue;
    if (10 * sparse::with_blocks(exec, a, {side, side}).stored() <= 13 * a.stored()) return side;
  }
  return 1;
}

Array<Node, 1> joined(const Executor& exec, const Array<Node, 1>& first,
                      const Array<Node, 1>& second) {
  Array<Node, 1> both(exec, {first.size() + second.size()});
  Node* to = both.data();
  for (const Array<Node, 1>* part : {&first, &second}) {
    copy_bytes(exec, part->data(), exec.device(), to, exec.device(),
               static_cast<std::size_t>(part->size()) * sizeof(Node));
    to += part->size();
  }
  return both;
}

/// L = `product` − C for `product` = B D⁻¹ G, or nothing if these constraints make no saddle point.
std::optional<Matrix> laplacian_of(const Executor& exec, const Matrix& product, const Matrix& c,
                                   RowKind kind) {
  using sparse::multiply, sparse::subtract;
  constexpr Index most_multipliers = 16;
  return with_row_kernels(exec, [&](auto kernels, auto on) -> std::optional<Matrix> {
    const Census signs = kernels.diagonal_census(on, product);
    const Index multipliers = signs.of(RowKind::zero_diagonal);
    const Matrix inverse = kernels.diagonal(on, product, true);
    if (kind == RowKind::zero_diagonal) {
      // Units can make any diagonal small in its row, but do not change this quotient.
      const Matrix quotient = multiply(exec, inverse, kernels.diagonal(on, c, false));
      if (kernels.diagonal_census(on, quotient).sizes.high > 0.1) return std::nullopt;
    } else if (multipliers + signs.of(kind) > 0) {
      // The diagonal of −C must add to that of the product, or some equations merely changed sign.
      return std::nullopt;
    }
    if (multipliers == 0) return subtract(exec, product, c);
    if (multipliers > most_multipliers) return std::nullopt;
    // A multiplier that binds only other constraints, as for the mean pressure, is uncoupled from
    // them and gets its own Schur complement.
    const Matrix which = sparse::prune(exec, kernels.filling(on, product, 1.0));
    const Matrix rows = multiply(exec, which, c);
    const Matrix columns = multiply(exec, c, which);
    const Matrix own = multiply(exec, multiply(exec, rows, inverse), columns);
    const Matrix others = sparse::prune(exec, subtract(exec, subtract(exec, c, rows), columns));
    return subtract(exec, subtract(exec, product, others), own);
  });
}

}  // namespace

std::shared_ptr<SaddlePoint> saddle_point_of(const Executor& exec, const SaddlePointInput& input) {
  const Matrix& k = input.k;
  const Index rows = k.shape().rows;
  const RowKind* kinds = input.constraints.kinds;
  const RowKind kind = input.constraints.kind;
  const auto arrange = [&](const Grouping& grouping) {
    return with_row_kernels(
        exec, [&](auto kernels, auto on) { return kernels.arrange(on, rows, grouping); });
  };
  const auto diagonal = [&](const Matrix& a, bool inverts, const Node* sources = nullptr) {
    return with_row_kernels(exec, [&](auto kernels, auto on) {
      return kernels.diagonal(on, a, inverts, sources == nullptr ? nullptr : kinds, sources);
    });
  };
  if (2 * input.census.of(kind) > rows) return nullptr;
  Grouping others = input.constraints;
  others.takes_others = true;
  const Arrangement primal = arrange(others);
  const Array<Node, 1> constraints = arrange({.nodes = {}, .kinds = kinds, .kind = kind}).sources;
  Matrix g = selected(exec, k, primal.sources, constraints);
  Matrix b = selected(exec, k, constraints, primal.sources);
  // An unknown that is in very many constraints would make L dense.
  constexpr double most_terms = 200.0;
  const double terms = with_row_kernels(exec, [&](auto kernels, auto on) {
    return kernels.product_terms(on, g, sparse::transpose(exec, b));
  });
  if (terms > most_terms * static_cast<double>(k.stored())) return nullptr;

  Matrix a = selected(exec, k, primal.sources, primal.sources);
  if (primal.sources.size() + constraints.size() > rows) a = filled(exec, a, input.census);
  const Matrix inverse = diagonal(a, true, primal.sources.data());
  Matrix divided_g = sparse::multiply(exec, inverse, g);
  Matrix c = selected(exec, k, constraints, constraints);
  std::optional<Matrix> l = laplacian_of(exec, sparse::multiply(exec, b, divided_g), c, kind);
  if (!l) return nullptr;

  const bool has_nodes = primal.block_size > 1;
  const Index block_size = has_nodes ? primal.block_size : natural_block_size(exec, a);
  const Array<double, 2> near_null =
      real_candidates(exec, input.near_null, primal.sources, k.parts());
  HierarchyOptions options = input.options;
  options.near_null = near_null.view();
  const Matrix delta = real_form(exec, diagonal(*l, false));
  Matrix inverse_delta = real_form(exec, diagonal(*l, true));
  const auto multigrid = [&](Matrix matrix, Index side, const HierarchyOptions& with) {
    const auto shared = std::make_shared<Matrix>(std::move(matrix));
    return build(exec, in_real_nodes(exec, shared, side, "multigrid"), with, input.is_kept);
  };
  g = real_form(exec, std::move(g));
  RowMap map;
  map.sources = joined(exec, primal.sources, constraints);
  map.places = with_row_kernels(
      exec, [&](auto kernels, auto on) { return kernels.places(on, map.sources, rows); });
  auto saddle = std::make_shared<SaddlePoint>(
      SaddlePoint{k.parts(), std::move(map), std::move(g), std::move(inverse_delta)});
  try {
    saddle->laplacian = multigrid(std::move(*l), 1, {});
    saddle->primal = multigrid(std::move(a), block_size, options);
  } catch (const BadRow&) {
    return nullptr;  // L overflowed, or has a zero diagonal.
  }
  // In a complex A the skew part is damping, which the fitted terms cover.
  if (saddle->primal.survey.sign == 0.0 && !k.is_complex()) {
    const Matrix& nodes = *saddle->primal.a;
    saddle->convection.push_back(std::move(divided_g));
    saddle->convection.push_back(
        sparse::scale(exec, sparse::subtract(exec, nodes, sparse::transpose(exec, nodes)), 0.5));
    saddle->convection.push_back(sparse::multiply(exec, b, inverse));
  }
  fit_weights(exec, *saddle, real_form(exec, std::move(b)), real_form(exec, std::move(c)), delta);
  return saddle;
}

void write_constraint_scales(const Executor& exec, const SaddlePoint& saddle, double* scales) {
  const Node* rows = saddle.map.sources.data() + saddle.gradient.shape().rows / saddle.parts;
  with_row_kernels(exec, [&](auto kernels, auto on) {
    kernels.write_scales(on, *saddle.laplacian.a, saddle.parts, rows, scales);
  });
}

void detach(const Executor& exec, SaddlePoint& saddle) {
  for (Multigrid* data : {&saddle.primal, &saddle.laplacian}) {
    detach(exec, *data);
    std::const_pointer_cast<Matrix>(data->a)->detach_from_stream();
  }
  saddle.map.sources.detach_from_stream();
  saddle.map.places.detach_from_stream();
  saddle.gradient.detach_from_stream();
  saddle.inverse_diagonal.detach_from_stream();
  for (Matrix& matrix : saddle.convection) matrix.detach_from_stream();
}

}  // namespace amorpha::amg
