// A frame travels as one message that gives its shape, and then one for each chunk, text and list
// of sums, so that none is copied and no message is large.

#include "workflow/runner/exchange.hpp"

#include <algorithm>
#include <locale>
#include <sstream>

namespace amorpha::workflow {
namespace {

constexpr std::array tally_texts{&Results::warning, &Results::left_out, &Results::failure};
constexpr std::size_t longest_message = std::size_t{1} << 30;

}  // namespace

void send_frame(const Executor& exec, const Ranks& ranks, const FrameOutput& frame) {
  std::vector<std::string_view> messages(1);
  std::string shape =
      concat(frame.digest, " ", frame.fraction_done, " ", frame.index, " ", frame.step.has_value(),
             " ", frame.step.value_or(0), " ", frame.tallies.size(), " ", frame.files.size(), " ",
             frame.withheld.size());
  for (const std::uint64_t bytes : frame.withheld) shape += " " + std::to_string(bytes);
  for (const Results& tally : frame.tallies) {
    messages.emplace_back(reinterpret_cast<const char*>(tally.sums.data()),
                          tally.sums.size() * sizeof(double));
    for (const auto text : tally_texts) messages.emplace_back(tally.*text);
    messages.emplace_back(tally.texts.at("report"));
    const auto* kept = std::any_cast<PackedKept>(&tally.kept);
    std::string_view rest = kept == nullptr ? std::string_view() : kept->bytes;
    shape += " " + std::to_string(rest.size());
    for (; !rest.empty(); rest.remove_prefix(messages.back().size()))
      messages.push_back(rest.substr(0, longest_message));
  }
  for (const std::vector<io::Chunk>& chunks : frame.files) {
    shape += " " + std::to_string(chunks.size());
    for (const io::Chunk& chunk : chunks) {
      shape += " " + std::to_string(chunk.text_size) + " " + std::to_string(chunk.text_checksum);
      messages.emplace_back(chunk.bytes);
    }
  }
  messages.front() = shape;
  ranks.send(exec, 0, messages);
}

FrameOutput receive_frame(const Executor& exec, const Ranks& ranks, int from,
                          const std::string& first_message) {
  std::istringstream shape(first_message);
  shape.imbue(std::locale::classic());
  const auto next_count = [&] {
    std::size_t count = 0;
    shape >> count;
    return count;
  };
  FrameOutput frame;
  bool has_step = false;
  shape >> frame.digest >> frame.fraction_done >> frame.index >> has_step >> frame.step.emplace();
  if (!has_step) frame.step.reset();
  frame.tallies.resize(next_count());
  frame.files.resize(next_count());
  frame.withheld.resize(next_count());
  for (std::uint64_t& bytes : frame.withheld) shape >> bytes;
  for (Results& tally : frame.tallies) {
    const std::string sums = ranks.receive(exec, from);
    tally.sums.resize(sums.size() / sizeof(double));
    std::ranges::copy(sums, reinterpret_cast<char*>(tally.sums.data()));
    for (const auto text : tally_texts) tally.*text = ranks.receive(exec, from);
    tally.texts["report"] = ranks.receive(exec, from);
    std::string& kept = tally.kept.emplace<PackedKept>().bytes;
    for (const std::size_t size = next_count(); kept.size() < size;)
      kept += ranks.receive(exec, from);
  }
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
