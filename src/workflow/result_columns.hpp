#pragma once

// What is known of a column by its name, also when it is read back from an earlier result.

#include <amorpha/workflow/analysis.hpp>

namespace amorpha::workflow {

/// If `column` is a result of a registered analysis: the one of `inputs` that says where it is
/// valid. Else empty.
[[nodiscard]] std::string flag_among(const std::vector<std::string>& inputs,
                                     const std::string& column);

/// A registered analysis's class of this name in 3D, after the name of that analysis.
[[nodiscard]] std::optional<std::pair<std::string, NamedClass>> registered_class(
    const std::string& name);

/// Whether a column is in radians from −π to π, with both ends the same direction.
[[nodiscard]] bool is_angle(const std::string& column);

}  // namespace amorpha::workflow
