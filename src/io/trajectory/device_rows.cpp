#include "io/trajectory/device_rows.hpp"

#include <algorithm>
#include <bit>

#include "core/cpu_backend.hpp"
#include "core/transfer.hpp"
#include "io/trajectory/device_rows_impl.hpp"

namespace amorpha::io {

extern template struct RowKernels<Cuda>;

namespace {

/// The pieces as one text.
class JoinedPieces {
 public:
  explicit JoinedPieces(const std::vector<RowPiece>& pieces) : pieces_(pieces) {
    for (const RowPiece& piece : pieces) starts_.push_back(size() + std::ssize(piece.text));
  }

  [[nodiscard]] Index size() const { return starts_.back(); }

  void read(Index offset, std::span<char> bytes) const {
    auto piece = std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
    for (; !bytes.empty(); offset = starts_[++piece]) {
      bytes = bytes.subspan(
          pieces_[piece].text.copy(bytes.data(), bytes.size(), offset - starts_[piece]));
    }
  }

 private:
  const std::vector<RowPiece>& pieces_;
  std::vector<Index> starts_{0};
};

}  // namespace

bool parse_by_kernels(const Executor& exec, const Rows& rows, const Sinks& sinks) {
  if (rows.count == 0) return true;
  const JoinedPieces pieces(rows.pieces);
  const Index size = rows.stored ? static_cast<Index>(rows.stored->end - rows.stored->begin.offset)
                                 : pieces.size();
  // Frames differ a little in length, and then still reuse each other's memory.
  const Index step = std::max(
      text_segment, static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(size) / 32)));
  Array<char, 1> text(exec, {(size / step + 1) * step});
  write_to_device(exec, text.view(), [&](Index offset, std::span<char> block) {
    const std::span<char> own = block.first(std::clamp<Index>(size - offset, 0, std::ssize(block)));
    rows.stored ? rows.stored->read(rows.stored->begin.offset + offset, own)
                : pieces.read(offset, own);
    std::ranges::fill(block.subspan(own.size()), ' ');
  });
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return RowKernels<Backend>::parse(backend, text.view(), rows.count, sinks);
  });
}

}  // namespace amorpha::io
