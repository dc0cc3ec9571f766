#pragma once

// Holds rows of a matrix on the CPU until their total is known. Threads cut their memory from a few
// large slabs, which get huge pages: with a buffer for each, page faults took longer than A B
// itself.

#include <algorithm>
#include <amorpha/core/array.hpp>
#include <memory>
#include <mutex>
#include <vector>

namespace amorpha::sparse {

class Slabs {
 public:
  explicit Slabs(const Executor& exec) : exec_(exec) {}

  /// Uninitialised memory. A slab is freed with the last of its parts.
  [[nodiscard]] std::shared_ptr<void> cut(std::size_t bytes) {
    constexpr std::size_t cache_line = 64;
    constexpr std::size_t smallest_slab = std::size_t{1} << 16;
    constexpr std::size_t largest_slab = std::size_t{1} << 25;
    bytes = (bytes / cache_line + 1) * cache_line;
    const std::scoped_lock lock(mutex_);
    if (used_ + bytes > size_) {
      size_ = std::max(bytes, std::clamp(2 * size_, smallest_slab, largest_slab));
      slab_ = std::make_shared<Buffer>(exec_, size_);
      used_ = 0;
    }
    used_ += bytes;
    return {slab_, static_cast<char*>(slab_->data()) + used_ - bytes};
  }

 private:
  const Executor& exec_;
  std::mutex mutex_;
  std::shared_ptr<Buffer> slab_;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
};

/// Consecutive rows, which one thread writes. A row stays where it is.
template <class T, class I>
class RowStore {
 public:
  struct Row {
    I* columns;
    T* values;
  };

  RowStore() = default;
  RowStore(Slabs& slabs, Index area) : slabs_(&slabs), area_(area) {}

  /// Room for the next row.
  [[nodiscard]] Row append(Index length) {
    if (pieces_.empty() || length > room_) add_piece(length);
    Piece& piece = pieces_.back();
    const Row row{piece.first.columns + piece.size, piece.first.values + piece.size * area_};
    piece.size += length;
    room_ -= length;
    entries_ += length;
    return row;
  }

  void copy_to(I* columns, T* values) const {
    for (const Piece& piece : pieces_) {
      columns = std::copy_n(piece.first.columns, piece.size, columns);
      values = std::copy_n(piece.first.values, piece.size * area_, values);
    }
  }

 private:
  struct Piece {
    std::shared_ptr<void> memory;
    Row first;
    Index size = 0;
  };

  /// Pieces grow slowly, so that little of the last is wasted.
  [[gnu::noinline]] void add_piece(Index length) {
    room_ = length * std::max<Index>(1, entries_ / (8 * length + 1));
    // The values are followed by the columns, which may need more alignment.
    const auto value_bytes = (static_cast<std::size_t>(room_ * area_) * sizeof(T) + 7) / 8 * 8;
    std::shared_ptr<void> memory = slabs_->cut(value_bytes + room_ * sizeof(I));
    char* bytes = static_cast<char*>(memory.get());
    const Row first{reinterpret_cast<I*>(bytes + value_bytes), reinterpret_cast<T*>(bytes)};
    pieces_.push_back({std::move(memory), first});
  }

  Slabs* slabs_ = nullptr;
  Index area_ = 1;
  Index entries_ = 0;
  Index room_ = 0;  ///< Entries left in the last piece.
  std::vector<Piece> pieces_;
};

}  // namespace amorpha::sparse
