#pragma once

namespace amorpha::workflow {

/// How many processes a launcher started along with this one; 1 if none did.
[[nodiscard]] int launched_processes();

}  // namespace amorpha::workflow
