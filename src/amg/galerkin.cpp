#include "amg/galerkin.hpp"

#include "core/cpu_backend.hpp"
#include "sparse/row_merger.hpp"

namespace amorpha::amg {
namespace {

/// A node's one entry in an unsmoothed prolongator, so that one load finds it.
struct Membership {
  Node aggregate;
  double weight;
};

/// Sums the rows of some aggregates' members into `columns` and `values`, and counts the entries of
/// each. Members lie anywhere, so each of the three loads that lead to a term starts well ahead.
void sum_members(const Blocks& r, const Blocks& a, const Membership* memberships, Index begin,
                 Index end, Node* columns, double* values, Node* lengths) {
  constexpr Index lead = 4;
  const Node* members = r.rows.columns;
  const Index last = r.rows.begin(r.rows.count) - 1;
  const auto ahead = [&](Index member, Index by) { return members[std::min(member + by, last)]; };
  sparse::RowMerger<double> merger;
  std::vector<Node> term_columns;
  std::vector<double> terms;
  for (Index row = begin; row < end; ++row) {
    term_columns.clear();
    terms.clear();
    for (Index member = r.rows.begin(row); member < r.rows.end(row); ++member) {
      prefetch(a.rows.offsets + ahead(member, 3 * lead));
      const Node soon = ahead(member, 2 * lead);
      for (const Node entry : {a.rows.begin(soon), a.rows.end(soon)}) {
        prefetch(a.rows.columns + entry);
        prefetch(a.values + entry);
      }
      const Node next = ahead(member, lead);
      for (Node entry = a.rows.begin(next); entry < a.rows.end(next); ++entry) {
        prefetch(memberships + a.rows.columns[entry]);
      }
      const Node node = members[member];
      for (Node entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
        const Membership& other = memberships[a.rows.columns[entry]];
        if (other.aggregate < 0) continue;
        term_columns.push_back(other.aggregate);
        terms.push_back(r.values[member] * a.values[entry] * other.weight);
      }
    }
    merger.start(std::min(std::ssize(terms), r.rows.count));
    merger.add(term_columns.data(), terms.data(), std::ssize(terms));
    lengths[row] = static_cast<Node>(merger.finish(columns, values));
    columns += lengths[row];
    values += lengths[row];
  }
}

}  // namespace

Matrix aggregated_matrix(Cpu backend, const Matrix& restrictor, const Matrix& matrix,
                         const Node* aggregates, const double* q) {
  constexpr Index chunk = 512;
  const Blocks r = blocks_of(restrictor);
  const Blocks a = blocks_of(matrix);
  const Index count = r.rows.count;
  Array<Membership, 1> memberships(backend.exec, {a.rows.count});
  for_each(backend, a.rows.count,
           [&](Index node) { memberships(node) = {aggregates[node], q[node]}; });
  Array<Node, 1> starts(backend.exec, {(count + chunk - 1) / chunk + 1});
  for_each_chunk(backend, count, chunk, [&](Index begin, Index end) {
    Node terms = 0;
    for (Node k = r.rows.begin(begin); k < r.rows.begin(end); ++k) {
      terms += a.rows.length(r.rows.columns[k]);
    }
    starts(begin / chunk) = terms;
  });
  Array<Node, 1> spaced_columns(backend.exec, {sparse::scan_lengths(backend, starts)});
  Array<double, 1> spaced_values(backend.exec, spaced_columns.shape());
  Array<Node, 1> offsets(backend.exec, {count + 1});
  for_each_vector_chunk(backend, count, chunk, [&](Index begin, Index end) {
    const Node start = starts(begin / chunk);
    sum_members(r, a, memberships.data(), begin, end, spaced_columns.data() + start,
                spaced_values.data() + start, offsets.data());
  });
  Array<Node, 1> columns(backend.exec, {sparse::scan_lengths(backend, offsets)});
  Array<double, 1> values(backend.exec, columns.shape());
  for_each_chunk(backend, count, chunk, [&](Index begin, Index end) {
    const Node start = starts(begin / chunk);
    const Node size = offsets(end) - offsets(begin);
    std::copy_n(spaced_columns.data() + start, size, columns.data() + offsets(begin));
    std::copy_n(spaced_values.data() + start, size, values.data() + offsets(begin));
  });
  return {
      sparse::make_pattern(backend.exec, {count, count}, std::move(offsets), std::move(columns)),
      {1, 1},
      std::move(values)};
}

}  // namespace amorpha::amg
