#pragma once

#include <amorpha/evolve/genome.hpp>
#include <array>

namespace amorpha::evolve {

/// The kinds of event. The first three are local, and the others are rearrangements.
enum class MutationKind : std::uint8_t {
  flip,
  small_insertion,
  small_deletion,
  duplication,
  deletion,
  translocation,
  inversion,
};

inline constexpr int local_kinds = 3;
inline constexpr int mutation_kinds = 7;
/// The name of each MutationKind.
inline constexpr std::array<std::string_view, mutation_kinds> mutation_names{
    "flip",     "small_insertion", "small_deletion", "duplication",
    "deletion", "translocation",   "inversion"};

/// One event. A stretch [a, b) with b ≤ a goes through the origin, and what is inserted at p comes
/// before the old bit p. If a removal covers the origin, the first bit after it becomes bit 0.
///
///   flip             p                  inverts that bit
///   small_insertion  p                  inserts `bits`
///   small_deletion   p, n               removes n bits
///   duplication      p1, p2, p3         inserts a copy of [p1, p2) at p3
///   deletion         p1, p2             removes [p1, p2)
///   translocation    p1, p2, p3, p4, i  cuts out X = [p1, p3) and Y = [p3, p2), and inserts at p4
///                                       Y X or, if i is 1, the reverse complement of that
///   inversion        p1, p2             reverses and complements [p1, p2), with p1 < p2
struct Mutation {
  MutationKind kind = MutationKind::flip;
  std::array<std::int32_t, 5> arguments{};
  std::string bits{};  ///< The digits 0 and 1.

  friend bool operator==(const Mutation&, const Mutation&) = default;
};

/// How many of each kind's `arguments` are used.
inline constexpr std::array<int, mutation_kinds> argument_counts{1, 1, 2, 3, 2, 5, 2};

/// The genome after these events, in order.
/// @throws InvalidArgument if one does not fit the genome that it meets.
[[nodiscard]] Genome mutated(const Genome& genome, std::span<const Mutation> mutations);

}  // namespace amorpha::evolve
