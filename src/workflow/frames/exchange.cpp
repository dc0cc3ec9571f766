// A frame travels as one message that gives its shape, then its warning and one message for each
// chunk, so that no text is copied and no message is large. An empty shape stands for no frame.

#include "workflow/frames/exchange.hpp"

#include <sstream>
#include <vector>

namespace amorpha::workflow {

void send_frame(const Executor& exec, const Ranks& ranks, const std::optional<FrameOutput>& frame) {
  std::string shape;
  std::vector<std::string_view> messages(1);
  if (frame) {
    shape = concat(frame->fraction_done, " ", frame->files.size());
    messages.emplace_back(frame->warning);
    for (const std::vector<io::Chunk>& chunks : frame->files) {
      shape += " " + std::to_string(chunks.size());
      for (const io::Chunk& chunk : chunks) {
        shape += " " + std::to_string(chunk.text_size) + " " + std::to_string(chunk.text_checksum);
        messages.emplace_back(chunk.bytes);
      }
    }
  }
  messages.front() = shape;
  ranks.send(exec, 0, messages);
}

std::optional<FrameOutput> receive_frame(const Executor& exec, const Ranks& ranks, int from) {
  std::istringstream shape(ranks.receive(exec, from));
  shape.imbue(std::locale::classic());
  const auto next_count = [&] {
    std::size_t count = 0;
    shape >> count;
    return count;
  };
  FrameOutput frame;
  if (!(shape >> frame.fraction_done)) return std::nullopt;
  frame.files.resize(next_count());
  frame.warning = ranks.receive(exec, from);
  for (std::vector<io::Chunk>& chunks : frame.files) {
    chunks.resize(next_count());
    for (io::Chunk& chunk : chunks) {
      shape >> chunk.text_size >> chunk.text_checksum;
      chunk.bytes = ranks.receive(exec, from);
    }
  }
  return frame;
}

}  // namespace amorpha::workflow
