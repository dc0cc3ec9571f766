#pragma once

#include <amorpha/workflow/options.hpp>
#include <amorpha/workflow/reading.hpp>

namespace amorpha::workflow {

/// Declares the options of a Reading. Those for the reference are left out unless
/// `reading.compares`.
void declare_options(Options& options, Reading& reading);

}  // namespace amorpha::workflow
