// The plain moments of several slots at once, one in each SIMD lane. strain_simd.cpp includes this
// once for each instruction set, with its `Lanes` and its attribute AMORPHA_LANES.

/// Sums the candidates of the group's slots from `first_lane` on. Kept bonds need no test.
template <Test test, bool Shifted, std::size_t D>
[[AMORPHA_LANES]] void sum_lanes(const StrainKernel<Cpu, D>& kernel, const Group& group,
                                 const ShiftTable& shifts, int first_lane, GroupSums<D>& sums) {
  using Pack = Lanes::Pack;
  const double* positions = kernel.searcher.positions.data;
  const double* displacements = kernel.displacements.data;
  const Reach& reach = kernel.searcher.reach;
  const int* slots = &group.slots[first_lane];
  const Index lane_stride = group.lane_stride;
  const Index step_stride = group.step_stride;
  const Lanes::Axes own_position = Lanes::gather<D>(positions, slots, 1);
  const Lanes::Axes own_displacement = Lanes::gather<D>(displacements, slots, 1);
  Pack limit = Pack{} + reach.longest * reach.longest;
  // NOLINTBEGIN(*-avoid-c-arrays): std::array drops their alignment.
  Pack y[D][D]{};
  Pack w[D][D]{};
  Pack squares[D]{};
  // NOLINTEND(*-avoid-c-arrays)
  Pack count{};

  const int* lengths = &group.lengths[first_lane];
  const Index steps = *std::max_element(lengths, lengths + Lanes::width);
  const Index first = first_lane * lane_stride;
  for (Index at = first; at < first + steps * step_stride; at += step_stride) {
    Lanes::Axes bond = Lanes::gather<D>(positions, group.others + at, lane_stride);
    Lanes::Axes moved = Lanes::gather<D>(displacements, group.others + at, lane_stride);
    for (std::size_t a = 0; a < D; ++a) {
      bond.axes[a] -= own_position.axes[a];
      moved.axes[a] -= own_displacement.axes[a];
    }
    if constexpr (Shifted) {
      const Lanes::Axes shift = Lanes::gather<4>(shifts[0].data(), group.images + at, lane_stride);
      for (std::size_t a = 0; a < D; ++a) bond.axes[a] += shift.axes[a];
    }
    if constexpr (test == Test::by_pair) {
      for (int lane = 0; lane < Lanes::width; ++lane) {
        limit[lane] = reach.squared(slots[lane], group.others[at + lane * lane_stride]);
      }
    }
    if constexpr (test != Test::none) {
      Pack square = bond.axes[0] * bond.axes[0];
      for (std::size_t a = 1; a < D; ++a) square = Lanes::fma(bond.axes[a], bond.axes[a], square);
      const auto is_near = square < limit;
      for (std::size_t a = 0; a < D; ++a) {
        bond.axes[a] = is_near ? bond.axes[a] : Pack{};
        moved.axes[a] = is_near ? moved.axes[a] : Pack{};
      }
      count = is_near ? count + 1.0 : count;
    }
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t b = 0; b < D; ++b) {
        if (b <= a) y[a][b] = Lanes::fma(bond.axes[a], bond.axes[b], y[a][b]);
        w[a][b] = Lanes::fma(moved.axes[a], bond.axes[b], w[a][b]);
      }
      squares[a] = Lanes::fma(moved.axes[a], moved.axes[a], squares[a]);
    }
  }

  for (std::size_t a = 0; a < D; ++a) {
    for (std::size_t b = 0; b < D; ++b) {
      Lanes::store(y[a][b], &sums.y[a][b][first_lane]);
      Lanes::store(w[a][b], &sums.w[a][b][first_lane]);
    }
    Lanes::store(squares[a], &sums.squares[a][first_lane]);
  }
  // A slot is listed once among its own candidates, and then as filling. It added only zeros.
  for (int lane = 0; lane < Lanes::width; ++lane) {
    const bool reaches_itself = test == Test::fixed || reach.squared(slots[lane], slots[lane]) > 0.0;
    const auto own_entries = static_cast<double>(reaches_itself ? 1 + steps - lengths[lane] : 0);
    sums.count[first_lane + lane] = test == Test::none ? lengths[lane] : count[lane] - own_entries;
  }
}

/// What strain_simd.cpp needs of an instruction set.
struct Instructions {
  using Screen = Lanes::Screen;

  template <Test test, std::size_t D>
  [[AMORPHA_LANES, gnu::noinline, gnu::flatten]] static void sum(const StrainKernel<Cpu, D>& kernel,
                                                                 const Group& group,
                                                                 const ShiftTable& shifts,
                                                                 GroupSums<D>& sums) {
    for (int lane = 0; lane < group_size; lane += Lanes::width) {
      if (group.wraps) {
        sum_lanes<test, true>(kernel, group, shifts, lane, sums);
      } else {
        sum_lanes<test, false>(kernel, group, shifts, lane, sums);
      }
    }
  }

  template <std::size_t D>
  [[AMORPHA_LANES, gnu::noinline, gnu::flatten]] static void fit(const StrainKernel<Cpu, D>& kernel,
                                                                 const GroupSums<D>& sums,
                                                                 GroupFits<D>& fits) {
    fit_group(kernel, sums, fits);
  }

  template <std::size_t D>
  [[AMORPHA_LANES, gnu::noinline, gnu::flatten]] static void search(
      const Searcher<Cpu, D>& searcher, CandidateLists& lists, Group& group) {
    lists.search<Screen>(searcher, group);
  }
};
