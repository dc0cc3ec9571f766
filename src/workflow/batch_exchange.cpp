// A batch travels as one message that gives its shape, then one message for each warning and
// chunk, so that no text is copied and no message is large.

#include "workflow/batch_exchange.hpp"

#include <sstream>

namespace amorpha::workflow {

void send_batch(const Executor& exec, const Ranks& ranks, const OutputBatch& batch) {
  std::string shape = concat(batch.is_last, " ", batch.frames.size());
  std::vector<std::string_view> messages(1);
  for (const FrameOutput& frame : batch.frames) {
    shape += concat(" ", frame.files.size());
    messages.emplace_back(frame.warning);
    for (const std::vector<io::Chunk>& chunks : frame.files) {
      shape += concat(" ", chunks.size());
      for (const io::Chunk& chunk : chunks) {
        shape += " " + std::to_string(chunk.text_size) + " " + std::to_string(chunk.text_checksum);
        messages.emplace_back(chunk.bytes);
      }
    }
  }
  messages.front() = shape;
  ranks.send(exec, 0, messages);
}

OutputBatch receive_batch(const Executor& exec, const Ranks& ranks, int from) {
  std::istringstream shape(ranks.receive(exec, from));
  const auto next_count = [&] {
    std::size_t count = 0;
    shape >> count;
    return count;
  };
  OutputBatch batch;
  shape >> batch.is_last;
  batch.frames.resize(next_count());
  for (FrameOutput& frame : batch.frames) {
    frame.files.resize(next_count());
    frame.warning = ranks.receive(exec, from);
    for (std::vector<io::Chunk>& chunks : frame.files) {
      chunks.resize(next_count());
      for (io::Chunk& chunk : chunks) {
        shape >> chunk.text_size >> chunk.text_checksum;
        chunk.bytes = ranks.receive(exec, from);
      }
    }
  }
  return batch;
}

}  // namespace amorpha::workflow
