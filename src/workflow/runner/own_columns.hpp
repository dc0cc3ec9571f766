#pragma once

#include <amorpha/io/content.hpp>

#include "workflow/runner/catalog.hpp"

namespace amorpha::workflow {

/// The columns by which an earlier result is known: this job's, or any registered analysis's.
[[nodiscard]] io::OwnColumns own_columns_of(const Plan& plan, const Catalog& catalog,
                                            const std::vector<std::string>& inputs);

}  // namespace amorpha::workflow
