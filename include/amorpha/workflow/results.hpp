#pragma once

// What analyses give: fields by particle, scalars by frame, sums over frames, and tables.

#include <amorpha/core/array.hpp>
#include <any>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace amorpha::workflow {

/// What the summary and the profile say of a scalar field, over the particles that are `valid`.
enum class Statistics : std::uint8_t {
  none,
  mean,
  spread,  ///< The mean and, in the summary, the maximum and the participation ratio.
};

/// A quantity that each particle has. Its columns are named prefix + axes + suffix, as in `Fxy`.
/// A field `valid` marks the particles that count, and a field `position` replaces the input's.
struct Field {
  std::string name;
  int rank = 0;  ///< 0 for a scalar, 1 for a vector and 2 for a tensor.
  bool is_default = true;
  Statistics statistics = Statistics::none;
  std::string prefix = name;
  std::string suffix = {};
  bool is_exact = false;          ///< It is written with all its digits.
  std::string lacks_option = {};  ///< The field cannot be had, as this option is not given.
  /// Other programs' tables have such a column too, so it does not show a file to be a result.
  bool has_common_name = false;
};

/// On either device, with a row for each row of the frame.
using FieldValues = std::variant<Array<double, 1>, Array<double, 2>, Array<double, 3>,
                                 Array<std::int32_t, 1>, Array<bool, 1>>;

/// One cell of a table.
using Value = std::variant<double, Index, std::string>;

/// A named value for one frame.
struct Scalar {
  std::string name;
  Value value;
};

/// What a table's row stands for.
enum class Shape : std::uint8_t {
  series,   ///< A frame.
  profile,  ///< A slab of a frame.
  curve,    ///< A value of the first column.
  map,      ///< A point on the grid of the first two columns, of which the second runs fastest.
  rows,     ///< Something found in a frame, such as an event or a class of particles.
};

/// A named result with columns of equal length, on the host.
struct Table {
  struct Column {
    std::string name;
    std::variant<std::vector<double>, std::vector<Index>, std::vector<std::string>> values;
    /// For the part of a quantity that is due to one pair of types.
    std::optional<std::pair<Value, Value>> types = std::nullopt;
  };

  std::string name;
  Shape shape = Shape::curve;
  std::vector<Column> columns = {};
  /// What the analysis chose for options that were left to it. Files do not hold these.
  std::map<std::string, double> chosen = {};

  /// Copies a column from the host.
  template <class T>
  Column& add(std::string column_name, View<T, 1> values) {
    std::vector<std::remove_const_t<T>> copy(static_cast<std::size_t>(values.size()));
    for (Index row = 0; row < values.size(); ++row) copy[row] = values(row);
    return columns.emplace_back(Column{std::move(column_name), std::move(copy)});
  }
};

/// What an analysis finds in one frame.
struct Results {
  /// Those that are wanted, and `valid` if there is one. A missing field is written as NaN.
  std::map<std::string, FieldValues> fields = {};
  /// What places the frame along the run, such as its strain; for the summary and the profile.
  std::vector<Scalar> coordinates = {};
  std::vector<Scalar> scalars = {};  ///< For the summary. Every frame has the same names.
  std::vector<double> sums = {};     ///< Added to those of the other frames, in the frames' order.
  std::map<std::string, std::string> texts = {};  ///< The frame's entry in each text.
  /// One for each wanted Product::rows, named as its result. Every frame has it, with the same
  /// columns, even without rows. The runner puts the frame, step and coordinates before these.
  std::vector<Table> tables = {};
  std::string warning = {};
  /// Why the frame has no fields and no sums. It ends the sentence "left out 2 frames in which".
  std::string left_out = {};
  std::string failure = {};  ///< The job writes all other frames, and then fails.
  std::any kept = {};        ///< What an analysis takes back in the frames' order.
};

}  // namespace amorpha::workflow
