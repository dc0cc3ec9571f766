#pragma once

#include "evolve/standard/mutator.hpp"
#include "evolve/standard/pieces.hpp"
#include "evolve/standard/room.hpp"

namespace amorpha::evolve::standard {

/// A child as a list of pieces of its parent. Events edit the list, and the bits are copied once.
/// Once the scratch is short, it does nothing.
class Splice {
 public:
  AMORPHA_HD Splice(WarpTeam team, Scratch& scratch, Strand parent)
      : team_(team), scratch_(scratch) {
    list_.reserve(team, scratch, 16);
    if (!scratch.is_short()) restart(parent);
  }

  [[nodiscard]] AMORPHA_HD const Pieces& pieces() const { return pieces_; }
  /// False if the pieces became too many, and are now of a copy.
  [[nodiscard]] AMORPHA_HD bool is_of_parent() const { return copy_.data == nullptr; }

  AMORPHA_HD void apply(const Event& event) {
    const bool inserts = event.kind == MutationKind::small_insertion;
    next_.reserve(team_, scratch_, 2 * pieces_.count + 8 + (inserts ? event.arguments[1] : 0));
    if (scratch_.is_short()) return;
    built_ = {pieces_.source, next_.data, 0, 0};
    std::array<Stretch, 6> stretches;
    const int count = plan(event, pieces_.length, stretches);
    AMORPHA_GPU_UNROLL(1)
    for (int i = 0; i < count; ++i) {
      if (inserts && i == 1) insert(event);
      take(stretches[i]);
    }
    team_.sync();
    pieces_ = built_;
    exchange(list_, next_);
    // Each event goes through all pieces, and the joins of so many are as slow to scan as the
    // whole.
    if (pieces_.count > 256 + pieces_.length / 1024) flatten();
  }

 private:
  template <class T>
  struct Buffer {
    T* data = nullptr;
    int capacity = 0;

    /// Its content is lost.
    AMORPHA_HD void reserve(WarpTeam team, Scratch& scratch, int count) {
      if (count <= capacity) return;
      capacity = std::max(count, 2 * capacity);
      data = scratch.take<T>(team, capacity);
    }
  };

  /// A stretch of the child so far. What lies past its end is left out.
  struct Stretch {
    int begin;
    int end;
    bool is_reversed;
  };

  template <class T>
  AMORPHA_HD static void exchange(T& a, T& b) {
    const T kept = a;
    a = b;
    b = kept;
  }

  /// Lists the stretches that make up a genome after an event, and gives their number.
  AMORPHA_HD static int plan(const Event& event, int length, std::array<Stretch, 6>& stretches) {
    const auto [p1, p2, p3, p4, inverted] = event.arguments;
    const int change = event.length_change(length);
    int count = 0;
    const auto add = [&](int begin, int end, bool is_reversed = false) {
      stretches[count++] = {begin, end, is_reversed};
    };
    switch (event.kind) {
      case MutationKind::flip:  // The reverse complement of one bit.
      case MutationKind::inversion: {
        const int end = event.kind == MutationKind::flip ? p1 + 1 : p2;
        add(0, p1);
        add(p1, end, true);
        add(end, length);
        break;
      }
      case MutationKind::small_insertion:
        add(0, p1);
        add(p1, length);
        break;
      case MutationKind::small_deletion:
      case MutationKind::deletion:
        add(std::max(p1 - change - length, 0), p1);
        add(p1 - change, length);
        break;
      case MutationKind::duplication:
        add(0, p3);
        add(p1, p1 + change);
        add(0, p1 + change - length);
        add(p3, length);
        break;
      case MutationKind::translocation:
        add(0, std::min(p1, p4));
        add(p2, p4);
        inverted != 0 ? add(p1, p3, true) : add(p3, p2);
        inverted != 0 ? add(p3, p2, true) : add(p1, p3);
        add(p4, p1);
        add(std::max(p2, p4), length);
        break;
    }
    return count;
  }

  AMORPHA_HD void restart(Strand source) {
    if (team_.rank() == 0) list_.data[0] = {0, 0, source.length, 0};
    pieces_ = {source, list_.data, 1, source.length};
    team_.sync();
  }

  AMORPHA_HD void take(Stretch stretch) {
    const int begin = stretch.begin;
    const int end = std::min(stretch.end, pieces_.length);
    if (begin >= end) return;
    const int first = pieces_.holding(begin);
    const int count = pieces_.holding(end - 1) + 1 - first;
    for (int i = team_.rank(); i < count; i += stride(team_)) {
      const Piece whole = pieces_.all[first + i];
      const int start = std::max(whole.start, begin);
      Piece piece{whole.strand, whole.position + start - whole.start,
                  std::min(whole.end(), end) - start, start - begin};
      if (stretch.is_reversed) piece = piece.reversed(pieces_.source.length, end - begin);
      piece.start += built_.length;
      next_.data[built_.count + (stretch.is_reversed ? count - 1 - i : i)] = piece;
    }
    built_.count += count;
    built_.length += end - begin;
  }

  /// Each bit is the source's bit 0, or its complement.
  AMORPHA_HD void insert(const Event& event) {
    const int count = event.arguments[1];
    const Strand source = pieces_.source;
    for (int i = team_.rank(); i < count; i += stride(team_)) {
      const bool is_same = event.inserted_bit(i) == ((source.words[0] & 1) == 1);
      next_.data[built_.count + i] = {is_same ? 0 : 1, is_same ? 0 : source.length - 1, 1,
                                      built_.length + i};
    }
    built_.count += count;
    built_.length += count;
  }

  AMORPHA_HD void flatten() {
    spare_copy_.reserve(team_, scratch_, words_for(pieces_.length));
    if (scratch_.is_short()) return;
    pieces_.write(team_, spare_copy_.data);
    exchange(copy_, spare_copy_);
    restart({copy_.data, pieces_.length});
  }

  WarpTeam team_;
  Scratch& scratch_;
  Pieces pieces_{};
  Pieces built_{};
  Buffer<Piece> list_;
  Buffer<Piece> next_;
  Buffer<Word> copy_;
  Buffer<Word> spare_copy_;
};

}  // namespace amorpha::evolve::standard
