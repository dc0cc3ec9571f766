#pragma once

// Assembly on the CPU without a plan, of summed numbers with narrow indices. Each way gives nothing
// for input that is bad, very uneven or not of its kind, and otherwise the bits of a plan.

#include "sparse/assembly_impl.hpp"

namespace amorpha::sparse {

/// Chooses among the ways below, in which `T` is the matrix's type.
[[nodiscard]] std::optional<Assembled> assemble_directly(Cpu backend,
                                                         const Coordinates& coordinates,
                                                         const Numbers& values);

/// For triplets whose row and column each come after the last one's (assembly_sorted.cpp).
template <class T>
std::optional<Assembled> copy_sorted(Cpu backend, const Coordinates& coordinates,
                                     const Numbers& values);

/// For values of type `T`, where they and the columns each have one stride (assembly_runs.cpp).
template <class T>
std::optional<Assembled> sum_by_runs(Cpu backend, const Coordinates& coordinates,
                                     const Numbers& values);

/// For any order. A bucket has 2^shift rows (assembly_sums.cpp).
template <class T>
std::optional<Assembled> sum_in_buckets(Cpu backend, const Coordinates& coordinates,
                                        const Numbers& values, int shift);

}  // namespace amorpha::sparse
