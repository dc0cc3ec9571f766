#pragma once

#include <amorpha/io/snapshot.hpp>

namespace amorpha::io {

/// The kernels know rows but not files; this puts the frame's place in front of their refusals.
template <class Refusal = FormatError, class Run>
auto at_place(const FrameHeader& header, Run run) {
  try {
    return run();
  } catch (const InvalidArgument& error) {
    throw Refusal(concat(header.place, ": ", error.what()));
  }
}

}  // namespace amorpha::io
