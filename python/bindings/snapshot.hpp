#pragma once

#include <amorpha/io/snapshot.hpp>

#include "module.hpp"

namespace amorpha::python {

using Members = nb::typed<nb::dict, nb::str, nb::any>;

/// Moves a frame's arrays to Python, which makes a Frame of them.
[[nodiscard]] Members members_of(io::Snapshot& frame);

/// Text from a file need not be UTF-8.
[[nodiscard]] nb::str text_of(const std::string& text);
[[nodiscard]] nb::typed<nb::list, nb::str> texts_of(const std::vector<std::string>& texts);

}  // namespace amorpha::python
