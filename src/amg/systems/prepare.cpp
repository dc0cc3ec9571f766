#include "amg/systems/prepare.hpp"

#include <amorpha/sparse/algebra.hpp>

namespace amorpha::amg {
namespace {

using Data = Hierarchy::Data;

/// The side of a matrix's own blocks if they can be nodes, and else 1.
Index own_block_size(const Matrix& a) {
  const auto [rows, columns] = a.block();
  return rows == columns && rows * a.parts() <= max_block_size ? rows : 1;
}

SharedMatrix shared_matrix(Matrix a) { return std::make_shared<Matrix>(std::move(a)); }

void detach_all(const Executor& exec, Data& data, PreparedSystem& system) {
  exec.synchronize();
  const auto each = [](auto&... owners) { (owners.detach_from_stream(), ...); };
  if (system.approach == Approach::multigrid) detach(exec, data);
  if (system.saddle) detach(exec, *system.saddle);
  each(*std::const_pointer_cast<Matrix>(data.a), *std::const_pointer_cast<Matrix>(system.given),
       data.survey.diagonal, data.survey.scales, data.survey.row_sizes,
       data.survey.penalized_scales, system.kinds);
}

class Preparer {
 public:
  Preparer(const Executor& exec, SharedMatrix a, std::shared_ptr<const SystemOptions> options,
           const Preparation& how)
      : exec_(exec),
        how_(how),
        options_(*options),
        a_(in_float64(exec, std::move(a), how.operation)) {
    if (a_->has_blocks() && own_block_size(*a_) == 1) {
      a_ = shared_matrix(sparse::without_blocks(exec, *a_));
    }
    system_->given = a_;
    system_->options = std::move(options);
    system_->layout.parts = a_->parts();
  }

  SharedData run() {
    take_census();
    const bool has_zero_diagonal = census_.of(RowKind::zero_diagonal) > 0;
    if (has_zero_diagonal) system_->zero_diagonal = first(RowKind::zero_diagonal);
    if (census_.of(RowKind::empty) > 0) a_ = shared_matrix(filled(exec_, *a_, census_));
    if (how_.is_direct) {
      set_up_direct();
    } else if (!set_up_saddle_point()) {
      has_zero_diagonal ? set_up_direct() : set_up_multigrid();
    }
    if (census_.of(RowKind::empty) > 0) system_->kinds = std::move(kinds_);
    if (how_.is_kept) detach_all(exec_, *data_, *system_);
    data_->system = system_;
    system_->levels = main_multigrid(*data_).levels;
    const Index parts = system_->layout.parts;
    for (Level& level : system_->levels) {
      level.rows /= parts;
      level.stored /= parts * parts;
      level.block_size /= parts;
    }
    return data_;
  }

 private:
  [[nodiscard]] Index first(RowKind kind) const {
    return with_row_kernels(
        exec_, [&](auto kernels, auto on) { return kernels.first_of_kind(on, kinds_, kind); });
  }

  [[nodiscard]] bool has_both_signs() const {
    return census_.of(RowKind::positive) > 0 && census_.of(RowKind::negative) > 0;
  }

  /// Most matrices have a diagonal of one sign, and then nothing else is read.
  void take_census() {
    census_ = with_row_kernels(
        exec_, [&](auto kernels, auto on) { return kernels.diagonal_census(on, *a_); });
    if (census_.of(RowKind::zero_diagonal) > 0 || has_both_signs()) find_kinds(0.0);
  }

  /// Sorts the caller's rows into kinds, and counts those.
  void find_kinds(double negligible) {
    kinds_ = Array<RowKind, 1>(exec_, {a_->shape().rows});
    census_ = with_row_kernels(exec_, [&](auto kernels, auto on) {
      return kernels.census(on, *system_->given, negligible, kinds_.data());
    });
    if (census_.of(RowKind::not_finite) > 0) {
      throw BadRow(how_.operation, first(RowKind::not_finite), "holds NaN or infinity");
    }
  }

  /// Runs a step that names rows of the solver's matrix, and names the caller's row in its place.
  template <class Step>
  void naming_rows(const Step& step) {
    try {
      step();
    } catch (const BadRow& error) {
      const RowLayout& layout = system_->layout;
      const Index place = error.row() / layout.parts;
      throw BadRow(how_.operation,
                   layout.map ? fetch(exec_, layout.map->sources.data() + place) : place,
                   error.fault());
    }
  }

  /// For an approach that has no multigrid on the whole matrix.
  void survey_whole(Approach approach, SharedMatrix a) {
    system_->approach = approach;
    data_->a = in_real_nodes(exec_, std::move(a), 1, how_.operation);
    naming_rows([&] {
      data_->survey = survey_of(exec_, *data_->a, how_.operation, ZeroDiagonal::allowed);
    });
  }

  void set_up_direct() {
    survey_whole(Approach::direct, system_->given);  // An empty row may leave its unknown free.
    data_->levels = {{data_->a->shape().rows, data_->a->stored(), data_->a->block().rows}};
    DirectSolver& direct = system_->direct;
    if (how_.direct != nullptr) direct = *how_.direct;
    if (!how_.is_direct && direct.factors->get(exec_, *data_->a, direct.is_transposed) == nullptr) {
      throw BadRow(how_.operation, system_->zero_diagonal,
                   "has a zero diagonal, by which multigrid would have to divide, and the matrix "
                   "is neither a saddle point nor small enough for the direct solver");
    }
  }

  bool set_up_saddle_point() {
    RowKind kind = RowKind::zero_diagonal;
    if (census_.of(kind) == 0 && has_both_signs()) {
      const bool is_negative = census_.of(RowKind::negative) > census_.of(RowKind::positive);
      kind = is_negative ? RowKind::positive : RowKind::negative;
    } else if (census_.of(kind) == 0 && census_.sizes.high > 1e6 * census_.sizes.low) {
      find_kinds(1e-4);  // A little regularization may stand in place of the zeros.
    }
    if (census_.of(kind) == 0) return false;
    const Phase phase = phase_for(census_);
    const SharedMatrix k = turned(exec_, a_, phase);
    const Grouping constraints{options_.nodes.view(), options_.plain.block_size, kinds_.data(),
                               kind};
    system_->saddle = saddle_point_of(
        exec_, {*k, census_, constraints, options_.near_null, options_.plain, how_.is_kept});
    if (system_->saddle == nullptr) return false;
    system_->layout.phase = phase;
    survey_whole(Approach::saddle_point, k);
    write_constraint_scales(exec_, *system_->saddle, data_->survey.scales.data());
    return true;
  }

  /// Permutes and pads the matrix into nodes, and gives their size.
  Index arrange_nodes() {
    const Index rows = a_->shape().rows;
    RowMap map;
    const Index block_size = with_row_kernels(exec_, [&](auto kernels, auto on) {
      Arrangement found = kernels.arrange(on, rows, {.nodes = options_.nodes.view()});
      map.places = kernels.places(on, found.sources, rows);
      map.sources = std::move(found.sources);
      return found.block_size;
    });
    a_ = shared_matrix(selected(exec_, *a_, map.sources, map.sources));
    if (map.sources.size() > rows) a_ = shared_matrix(filled(exec_, *a_, census_));
    if (how_.is_kept) {
      exec_.synchronize();
      map.sources.detach_from_stream();
      map.places.detach_from_stream();
    }
    system_->layout.map = std::make_shared<RowMap>(std::move(map));
    return block_size;
  }

  void set_up_multigrid() {
    RowLayout& layout = system_->layout;
    const Index block_size = options_.nodes.empty() ? options_.plain.block_size : arrange_nodes();
    layout.phase = phase_for(census_);
    const bool is_given = a_ == system_->given && !a_->is_complex();
    a_ = in_real_nodes(exec_, turned(exec_, std::move(a_), layout.phase), block_size,
                       how_.operation);
    const PreparedSystem* old = how_.old == nullptr ? nullptr : how_.old->system.get();
    naming_rows([&] {
      Multigrid& multigrid = *data_;
      if (old != nullptr && old->approach == Approach::multigrid &&
          old->layout.parts == layout.parts) {
        multigrid = refreshed(exec_, *how_.old, a_);
        return;
      }
      const Array<Node, 1> in_place;
      const Array<double, 2> near_null = real_candidates(
          exec_, options_.near_null, layout.map ? layout.map->sources : in_place, layout.parts);
      HierarchyOptions options = options_.plain;
      options.near_null = near_null.view();
      multigrid = build(exec_, a_, options, how_.is_kept);
    });
    if (is_given) system_->given = data_->a;  // One copy serves as both.
  }

  const Executor& exec_;
  const Preparation& how_;
  const SystemOptions& options_;
  SharedMatrix a_;
  Census census_;
  Array<RowKind, 1> kinds_;  ///< Empty if the diagonal gave no reason to look.
  std::shared_ptr<Data> data_ = std::make_shared<Data>();
  std::shared_ptr<PreparedSystem> system_ = std::make_shared<PreparedSystem>();
};

}  // namespace

std::shared_ptr<const SystemOptions> checked_options(const Executor& exec, const Matrix& a,
                                                     const HierarchyOptions& options,
                                                     const Preparation& how) {
  require(a.shape().rows == a.shape().columns, how.operation, ": the matrix is ",
          sparse::shape_text(a.shape()), ", but must be square");
  sparse::check_device(exec, a, how.operation);
  check_block_size(options.block_size, how.operation);
  const auto checked = std::make_shared<SystemOptions>();
  checked->plain = options;
  checked->plain.near_null = {};
  checked->plain.complex_near_null = {};
  checked->plain.nodes = {};
  if (options.block_size == 1) checked->plain.block_size = own_block_size(a);

  const Parts near_null =
      either_of(options.near_null, options.complex_near_null, how.operation, "near_null");
  checked->near_null = near_null;
  if (is_given(near_null)) {
    check_parts(exec, a, near_null, "multigrid", "the near-null vectors");
    const Index most = max_candidates / std::max<Index>(a.parts(), near_null.extent(2));
    require(near_null.extent(1) >= 1 && near_null.extent(1) <= most, "multigrid: there are ",
            near_null.extent(1), " near-null vectors, but there must be 1 to ", most);
    if (how.is_kept) {
      checked->own_near_null = Array<double, 3>(exec, near_null.shape());
      gather_rows(exec, near_null, nullptr, {}, checked->own_near_null.view());
      checked->near_null = checked->own_near_null.view();
    }
  }
  if (options.nodes.extent(0) > 0 || options.nodes.extent(1) > 0) {
    require(options.block_size == 1, how.operation,
            ": both the nodes and a block size are given, but only one may be");
    checked->nodes = checked_nodes(exec, options.nodes, a.shape().rows, "multigrid");
  }
  if (how.is_kept) {
    exec.synchronize();
    checked->own_near_null.detach_from_stream();
    checked->nodes.detach_from_stream();
  }
  return checked;
}

SharedData prepare(const Executor& exec, SharedMatrix a,
                   std::shared_ptr<const SystemOptions> options, const Preparation& how) {
  return Preparer(exec, std::move(a), std::move(options), how).run();
}

SharedData adjoint_of(const Executor& exec, const SharedData& data) {
  const PreparedSystem& system = *data->system;
  const Matrix& given = *system.given;
  sparse::check_device(exec, given, "adjoint");
  if (with_row_kernels(exec,
                       [&](auto kernels, auto on) { return kernels.is_self_adjoint(on, given); })) {
    return data;
  }
  const auto adjoint = [&] {
    Matrix transpose = sparse::transpose(exec, given);
    return shared_matrix(given.is_complex() ? sparse::conjugate(exec, transpose)
                                            : std::move(transpose));
  };
  const DirectSolver direct{system.direct.factors, !system.direct.is_transposed};
  // Filling empty rows does not commute with transposing.
  if (system.approach != Approach::multigrid || !system.kinds.empty()) {
    const bool shares = system.approach == Approach::direct;
    return prepare(exec, adjoint(), system.options,
                   {.operation = "adjoint", .direct = shares ? &direct : nullptr});
  }
  const auto result = std::make_shared<Data>();
  static_cast<Multigrid&>(*result) = transposed(exec, *data);
  const auto other = std::make_shared<PreparedSystem>();
  other->given = system.given == data->a ? result->a : adjoint();
  other->options = system.options;
  other->layout = system.layout;
  other->layout.phase = system.layout.phase.conjugate();
  other->direct = direct;
  other->levels = system.levels;
  detach_all(exec, *result, *other);
  result->system = other;
  return result;
}

const Multigrid& main_multigrid(const Data& data) {
  if (data.system->saddle) return data.system->saddle->primal;
  return data;
}

KrylovSystem krylov_system_of(const Data& data) {
  const Approach approach = data.system->approach;
  KrylovSystem system =
      approach == Approach::multigrid ? system_of(data) : system_of(*data.a, data.survey);
  if (approach == Approach::saddle_point) system.row_power = 1;
  system.is_complex = data.system->layout.parts == 2;
  return system;
}

PreconditionerFactory factory_of(const Data& data) {
  return [&data](const Executor& exec, int width) {
    const PreparedSystem& system = *data.system;
    if (system.approach == Approach::multigrid) return cycle_of(exec, data, width);
    return system.saddle ? block_preconditioner(exec, *system.saddle)
                         : system.direct.preconditioner(exec, *data.a);
  };
}

}  // namespace amorpha::amg
