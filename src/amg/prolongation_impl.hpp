#pragma once

// P = (I − ω D⁻¹ A) Q on a chosen pattern. Where a neighbour j's aggregate is not in row i, the
// term Aᵢⱼ Qⱼ is replaced by Aᵢⱼ Bⱼ R⁻¹ in i's own aggregate, which acts alike on the candidates B.

#include "amg/fit_impl.hpp"

namespace amorpha::amg {

/// A row that reaches this many aggregates keeps only its own, or a hub would couple each of them
/// to all the others.
inline constexpr int longest_prolongator_row = 64;

/// The inputs of one prolongator. All are on the device.
struct Smoothing {
  const Matrix& a;
  const Node* aggregates;
  const Array<double, 2>& candidates;
  const Tentative& tentative;
};

template <class Backend>
struct ProlongationKernels {
  /// See SmoothingOptions::drop.
  static SharedPattern pattern(Backend backend, const Smoothing& input, const double* scales,
                               double drop);
  static Matrix smooth(Backend backend, const Smoothing& input, const SharedPattern& pattern,
                       const double* inverse_diagonal, double omega);
  /// Conjugates 2 × 2 blocks that stand for complex numbers.
  static void conjugate(Backend backend, Matrix& matrix);
  /// Estimates how many aggregates one touches, from a sample.
  static double mean_neighbors(Backend backend, const Matrix& matrix, const Groups& groups);
  /// The transpose, whose pattern is known.
  static Matrix transposed(Backend backend, const Matrix& matrix, const SharedPattern& pattern);
};

namespace prolonging {

/// Finds aggregates among the distinct ones of a row. A small table remembers the last place of
/// each hash, so that a search, whose end the CPU would mispredict, is seldom needed.
class Places {
 public:
  /// `aggregates` has at least one.
  AMORPHA_HD explicit Places(const Node* aggregates) : aggregates_(aggregates) {}

  /// Call it for each place in turn.
  AMORPHA_HD void enter(int place, bool really = true) {
    const unsigned slot = slot_of(aggregates_[place]);
    last_[slot] = really ? static_cast<std::uint8_t>(place) : last_[slot];
    taken_ |= static_cast<std::uint64_t>(really) << slot;
    count_ += really ? 1 : 0;
  }

  /// The place, or −1.
  [[nodiscard]] AMORPHA_HD int find(Node aggregate) const {
    const unsigned slot = slot_of(aggregate);
    const int place = last_[slot];
    const bool misses = aggregates_[place] != aggregate;
    if ((taken_ >> slot & static_cast<std::uint64_t>(misses)) == 0) return misses ? -1 : place;
    int k = count_ - 1;
    while (k >= 0 && aggregates_[k] != aggregate) --k;
    return k;
  }

  [[nodiscard]] AMORPHA_HD int count() const { return count_; }

 private:
  AMORPHA_HD static unsigned slot_of(Node aggregate) {
    return static_cast<unsigned>(aggregate) * 0x9E3779B1U >> 26;
  }

  const Node* aggregates_;
  std::array<std::uint8_t, 64> last_{};
  std::uint64_t taken_ = 0;
  int count_ = 0;
};

struct Product;

/// A GPU has tuned forms of list_aggregates() and Product::fill_line(), for one candidate and no
/// blocks. Each gives the length of the longest rows that it took.
[[nodiscard]] Node list_short_rows(Cuda backend, const Smoothing& input, const double* scales,
                                   double drop, Node* listed, Node* counts);
[[nodiscard]] Node fill_short_rows(Cuda backend, const Matrix& a, const Product& product);

/// Lists each row's aggregates at the row's own place in `listed`, and counts them.
template <class Backend>
void list_aggregates(Backend backend, const Smoothing& input, const double* scales, double drop,
                     Node* listed, Node* counts) {
  const Index k = input.candidates.extent(1);
  const double* candidates = input.candidates.data();
  Array<double, 1> size_array(backend.exec, {k == 1 ? 0 : input.candidates.extent(0)});
  double* largest = size_array.data();
  for_each(backend, size_array.size(), [=] AMORPHA_HD(Index line) {
    double size = 0.0;
    for (Index j = 0; j < k; ++j) size = larger(size, std::abs(candidates[line * k + j]));
    largest[line] = size;
  });
  const double* sizes = k == 1 ? candidates : largest;
  const Node* aggregates = input.aggregates;

  Node done_up_to = -1;
  if constexpr (std::is_same_v<Backend, Cuda>) {
    if (k == 1 && !input.a.has_blocks()) {
      done_up_to = list_short_rows(backend, input, scales, drop, listed, counts);
    }
  }
  const auto list_row = [=] AMORPHA_HD(Blocks a, Index node) {
    if (a.rows.length(node) <= done_up_to) return;
    const auto pull = [&](Node entry) {
      const Index other = a.rows.columns[entry];
      double most = 0.0;
      for (int r = 0; r < a.height; ++r) {
        for (int c = 0; c < a.width; ++c) {
          most = larger(most, std::abs(a.block(entry)[r * a.width + c] *
                                       scales[node * a.height + r] * sizes[other * a.width + c]));
        }
      }
      return other == node ? 0.0 : most;
    };
    counts[node] = 0;
    if (aggregates[node] < 0) return;
    const Node begin = a.rows.begin(node);
    const Node end = a.rows.end(node);
    double hardest = 0.0;
    for (Node entry = begin; entry < end; ++entry) hardest = larger(hardest, pull(entry));

    std::array<Node, longest_prolongator_row + 1> found;
    found[0] = aggregates[node];
    Places places(found.data());
    places.enter(0);
    for (Node entry = begin; entry < end && places.count() < longest_prolongator_row; ++entry) {
      const Node aggregate = aggregates[a.rows.columns[entry]];
      const bool is_new = places.find(aggregate) < 0;
      found[places.count()] = aggregate;
      places.enter(places.count(), is_new & (aggregate >= 0) & (pull(entry) > drop * hardest));
    }
    const int count = places.count() < longest_prolongator_row ? places.count() : 1;
    for (int i = 0; i < count; ++i) {
      int rank = 0;
      for (int j = 0; j < count; ++j) rank += found[j] < found[i] ? 1 : 0;
      listed[begin + rank] = found[i];
    }
    counts[node] = count;
  };
  for_each(backend, nodes_of(input.a), specialized(input.a, list_row));
}

struct Product {
  Rows pattern;
  const Node* aggregates;
  const double* candidates;
  const double* q;
  const double* r;
  double* values;

  /// Line `line` of a node of A Q, for k candidates.
  AMORPHA_HD void fill_line(const Blocks& a, Index node, int line, int k) const {
    const Node own = aggregates[node];
    if (own < 0) return;
    const Node* columns = pattern.columns + pattern.begin(node);
    const int count = pattern.length(node);
    const Index area = Index{a.height} * k;
    double* sums = values + pattern.begin(node) * area + line * k;
    std::array<double, max_candidates> lumped;
    for (int j = 0; j < k; ++j) lumped[j] = 0.0;
    Places places(columns);
    for (int place = 0; place < count; ++place) {
      places.enter(place);
      for (int j = 0; j < k; ++j) sums[place * area + j] = 0.0;
    }
    bool lumps = false;
    for (Node entry = a.rows.begin(node), end = a.rows.end(node); entry < end; ++entry) {
      const Index other = a.rows.columns[entry];
      if (aggregates[other] < 0) continue;
      const int place = places.find(aggregates[other]);
      lumps |= place < 0;
      const double* from = (place < 0 ? candidates : q) + other * area;
      double* to = place < 0 ? lumped.data() : sums + place * area;
      for (int j = 0; j < k; ++j) {
        double sum = 0.0;
        for (int c = 0; c < a.width; ++c)
          sum += a.block(entry)[line * a.width + c] * from[c * k + j];
        to[j] += sum;
      }
    }
    if (!lumps) return;
    const double* triangle = r + Index{own} * k * k;
    double* to = sums + places.find(own) * area;
    for (int j = 0; j < k; ++j) {
      for (int i = 0; i < j; ++i) lumped[j] -= lumped[i] * triangle[i * k + j];
      lumped[j] = triangle[j * k + j] == 0.0 ? 0.0 : lumped[j] / triangle[j * k + j];
      to[j] += lumped[j];
    }
  }
};

}  // namespace prolonging

template <class Backend>
SharedPattern ProlongationKernels<Backend>::pattern(Backend backend, const Smoothing& input,
                                                    const double* scales, double drop) {
  const Index nodes = nodes_of(input.a);
  Array<Node, 1> list_array(backend.exec, {input.a.entries()});
  Array<Node, 1> offset_array(backend.exec, {nodes + 1});
  prolonging::list_aggregates(backend, input, scales, drop, list_array.data(), offset_array.data());
  Array<Node, 1> column_array(backend.exec, {sparse::scan_lengths(backend, offset_array)});
  const Node* starts = input.a.offsets().data();
  const Node* listed = list_array.data();
  const Node* offsets = offset_array.data();
  Node* columns = column_array.data();
  for_each(backend, nodes, [=] AMORPHA_HD(Index node) {
    for (Node entry = offsets[node], k = starts[node]; entry < offsets[node + 1]; ++entry, ++k) {
      columns[entry] = listed[k];
    }
  });
  const Index aggregates = input.tentative.r.extent(0) / input.tentative.r.extent(1);
  return sparse::make_pattern(backend.exec, {nodes, aggregates}, std::move(offset_array),
                              std::move(column_array));
}

template <class Backend>
Matrix ProlongationKernels<Backend>::smooth(Backend backend, const Smoothing& input,
                                            const SharedPattern& pattern,
                                            const double* inverse_diagonal, double omega) {
  const Blocks a = blocks_of(input.a);
  const auto k = static_cast<int>(input.candidates.extent(1));
  Matrix result = unfilled<double>(backend.exec, pattern, {a.height, k});
  const prolonging::Product product{blocks_of(result).rows,   input.aggregates,
                                    input.candidates.data(),  input.tentative.q.data(),
                                    input.tentative.r.data(), result.values().data()};
  Node done_up_to = -1;
  if constexpr (std::is_same_v<Backend, Cuda>) {
    if (a.height == 1 && k == 1)
      done_up_to = prolonging::fill_short_rows(backend, input.a, product);
  }
  for_each(backend, input.a.shape().rows, [=] AMORPHA_HD(Index item) {
    const auto line = static_cast<Node>(item);
    if (a.height == 1 && k == 1) {
      if (a.rows.length(line) <= done_up_to) return;
      product.fill_line({a.rows, a.values, 1, 1}, line, 0, 1);
    } else if (a.height == 2 && k == 2) {
      product.fill_line({a.rows, a.values, 2, 2}, line / 2, line % 2, 2);
    } else if (a.height == 3 && k == 6) {
      product.fill_line({a.rows, a.values, 3, 3}, line / 3, line % 3, 6);
    } else {
      product.fill_line(a, line / a.height, line % a.height, k);
    }
  });

  const auto finish = [=] AMORPHA_HD(Blocks p, Index node, Index entry) {
    const bool is_own = p.rows.columns[entry] == product.aggregates[node];
    double* block = product.values + entry * p.area();
    std::array<double, max_block_size> column;
    for (int j = 0; j < p.width; ++j) {
      for (int r = 0; r < p.height; ++r) column[r] = block[r * p.width + j];
      for (int r = 0; r < p.height; ++r) {
        const Index line = node * p.height + r;
        double step = 0.0;
        for (int c = 0; c < p.height; ++c)
          step += inverse_diagonal[line * p.height + c] * column[c];
        block[r * p.width + j] = (is_own ? product.q[line * p.width + j] : 0.0) - omega * step;
      }
    }
  };
  for_each_entry(backend, result, specialized(result, finish));
  return result;
}

template <class Backend>
void ProlongationKernels<Backend>::conjugate(Backend backend, Matrix& matrix) {
  double* values = matrix.values().data();
  const auto width = static_cast<int>(matrix.block().columns);
  const auto area = static_cast<int>(matrix.block().rows) * width;
  for_each(backend, matrix.entries(), [=] AMORPHA_HD(Index entry) {
    for (int first = 0, r = 0; first < area; first += width, ++r) {
      for (int c = 1 - r % 2; c < width; c += 2) values[entry * area + first + c] *= -1.0;
    }
  });
}

template <class Backend>
double ProlongationKernels<Backend>::mean_neighbors(Backend backend, const Matrix& matrix,
                                                    const Groups& groups) {
  constexpr Index samples = 128;
  const Rows rows = blocks_of(matrix).rows;
  const Index count = groups.count();
  const Node* of_node = groups.of_node.data();
  const Node* offsets = groups.offsets.data();
  const Node* members = groups.members.data();
  const auto touched = [=] AMORPHA_HD(Index sample) -> Index {
    constexpr int enough = 128;
    const Index aggregate = scrambled(sample + 1) % count;
    std::array<std::uint64_t, 16> seen{};  // A bit for each hash.
    int found = 0;
    int looks = 4 * enough;
    for (Node member = offsets[aggregate]; member < offsets[aggregate + 1] && looks > 0; ++member) {
      const Node node = members[member];
      for (Node entry = rows.begin(node); entry < rows.end(node) && --looks > 0; ++entry) {
        const Node hash = scrambled(Index{of_node[rows.columns[entry]]} + 1) >> 21;
        found += static_cast<int>(~seen[hash / 64] >> hash % 64 & 1U);
        seen[hash / 64] |= std::uint64_t{1} << hash % 64;
      }
    }
    return Least{}(found, int{enough});
  };
  return static_cast<double>(reduce(backend, samples, Index{0}, touched, Sum{})) / samples;
}

template <class Backend>
Matrix ProlongationKernels<Backend>::transposed(Backend backend, const Matrix& matrix,
                                                const SharedPattern& pattern) {
  Matrix result =
      unfilled<double>(backend.exec, pattern, {matrix.block().columns, matrix.block().rows});
  const Node* columns = result.columns().data();
  double* values = result.values().data();
  const auto mirror = [=] AMORPHA_HD(Blocks a, Index node, Index entry) {
    const double* block = a.block(a.rows.find(columns[entry], node));
    for (int r = 0; r < a.height; ++r) {
      for (int c = 0; c < a.width; ++c) {
        values[entry * a.area() + c * a.height + r] = block[r * a.width + c];
      }
    }
  };
  for_each_entry(backend, result, specialized(matrix, mirror));
  return result;
}

}  // namespace amorpha::amg
