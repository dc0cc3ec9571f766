#pragma once

// Tables of results, on their way to a file or to the caller.

#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/results.hpp>

namespace amorpha::workflow {

[[nodiscard]] Index rows_of(const Table& table);

/// Adds a column for each scalar, with that value in every row.
void add_scalars(Table& table, const std::vector<Scalar>& scalars, Index rows = 1);

/// Appends the rows of a table with the same columns. Integers that meet reals become reals.
void append_rows(Table& table, const Table& more);

[[nodiscard]] std::vector<io::Chunk> format_rows(const Executor& exec, const Table& table,
                                                 const io::WriteOptions& options);

}  // namespace amorpha::workflow
