#include "evolve/standard/splice.hpp"

#include <algorithm>
#include <amorpha/core/error.hpp>

#include "core/widest.hpp"
#include "evolve/rule_set.hpp"

namespace amorpha::evolve {
namespace standard {
namespace {

/// Each event goes through all pieces, so beyond this it is quicker to copy the bits.
constexpr std::size_t most_pieces = 256;

int circular_length(int begin, int end, int length) {
  return end > begin ? end - begin : end - begin + length;
}

Word word_at(Strand source, int strand, int position) {
  return strand == 0 ? source.at(position).low
                     : reverse_complement(source.at(source.length - 64 - position).low);
}

/// Writes a piece from bit `at` on. It leaves stray bits after it, and clears those it meets.
void copy_piece(Strand source, Piece piece, Word* words, int at) {
  const auto [strand, position, length] = piece;
  const int head = 64 - at % 64;
  Word* first = words + at / 64;
  *first = first_bits(*first, at % 64) | (word_at(source, strand, position) << (at % 64));
  if (length <= head) return;
  Word* __restrict out = first + 1;
  const int whole = (length - head) / 64;
  out[whole] = word_at(source, strand, position + head + 64 * whole);
  if (whole == 0) return;
  const int start = strand == 0 ? position + head : source.length - 64 - position - head;
  const Word* in = source.words + start / 64;
  const auto shifted = [in, shift = start % 64](Index k) {
    return (in[k] >> shift) | (in[k + 1] << 1 << (63 - shift));
  };
  if (strand == 0) {
    for (Index k = 0; k < whole; ++k) out[k] = shifted(k);
  } else {
    for (Index k = 0; k < whole; ++k) out[k] = reverse_complement(shifted(-k));
  }
}

bool fits(const Mutation& mutation, int length) {
  const auto [p1, p2, p3, p4, inverted] = mutation.arguments;
  const auto inside = [=](auto... places) { return ((places >= 0 && places < length) && ...); };
  switch (mutation.kind) {
    case MutationKind::flip:
      return inside(p1);
    case MutationKind::small_insertion:
      return inside(p1) && mutation.bits.find_first_not_of("01") == std::string::npos &&
             std::ssize(mutation.bits) <= max_genome_size;
    case MutationKind::small_deletion:
      return inside(p1, p2);
    case MutationKind::duplication:
      return inside(p1, p2, p3);
    case MutationKind::deletion:
      return inside(p1, p2) && p1 != p2;
    case MutationKind::translocation:
      return inside(p1, p2, p4) && p1 <= p3 && p3 <= p2 && (p4 <= p1 || p4 >= p2) &&
             (inverted == 0 || inverted == 1);
    case MutationKind::inversion:
      return inside(p1, p2) && p1 <= p2;
  }
  return false;
}

}  // namespace

int length_change(const Mutation& mutation, int length) {
  const int p1 = mutation.arguments[0];
  const int p2 = mutation.arguments[1];
  switch (mutation.kind) {
    case MutationKind::small_insertion:
      return static_cast<int>(mutation.bits.size());
    case MutationKind::small_deletion:
      return -p2;
    case MutationKind::duplication:
      return circular_length(p1, p2, length);
    case MutationKind::deletion:
      return -circular_length(p1, p2, length);
    default:
      return 0;
  }
}

void check_mutation(const Mutation& mutation, int length) {
  if (fits(mutation, length) && length + length_change(mutation, length) <= max_genome_size) return;
  const auto kind = static_cast<std::size_t>(mutation.kind);
  require(kind < mutation_kinds, "evolve: there is no kind ", kind, " of mutation");
  require(mutation.bits.find_first_not_of("01") == std::string::npos,
          "evolve: the bits of an insertion must be the digits 0 and 1");
  std::string arguments;
  for (int i = 0; i < argument_counts[kind]; ++i) arguments += concat(" ", mutation.arguments[i]);
  throw InvalidArgument(concat("evolve: the event ", mutation_names[kind], arguments,
                               " does not fit a genome of ", length, " bits"));
}

void Splice::start(Strand parent) {
  source_ = parent;
  halfway_ = {};
  length_ = parent.length;
  pieces_.assign(1, {0, 0, length_});
}

void Splice::take(int begin, int end) {
  int at = 0;
  for (const Piece& piece : pieces_) {
    const int first = std::max(begin - at, 0);
    const int last = std::min(end - at, piece.length);
    if (first < last) next_.push_back({piece.strand, piece.position + first, last - first});
    at += piece.length;
  }
}

void Splice::take_reversed(int begin, int end) {
  const std::size_t before = next_.size();
  take(begin, end);
  const std::span taken = std::span(next_).subspan(before);
  std::ranges::reverse(taken);
  for (Piece& piece : taken) piece = piece.reversed(source_.length);
}

void Splice::take_all_but(int begin, int end) {
  take(std::max(end - length_, 0), begin);
  take(end, length_);
}

void Splice::take_translocated(const Mutation& mutation) {
  const auto [p1, p2, p3, p4, inverted] = mutation.arguments;
  take(0, std::min(p1, p4));
  take(p2, p4);
  if (inverted != 0) {
    take_reversed(p1, p3);
    take_reversed(p3, p2);
  } else {
    take(p3, p2);
    take(p1, p3);
  }
  take(p4, p1);
  take(std::max(p2, p4), length_);
}

void Splice::apply(const Mutation& mutation) {
  const auto [p1, p2, p3, p4, inverted] = mutation.arguments;
  const int change = length_change(mutation, length_);
  next_.clear();
  switch (mutation.kind) {
    case MutationKind::flip:  // The reverse complement of one bit.
    case MutationKind::inversion: {
      const int end = mutation.kind == MutationKind::flip ? p1 + 1 : p2;
      take(0, p1);
      take_reversed(p1, end);
      take(end, length_);
      break;
    }
    case MutationKind::small_insertion:
      take(0, p1);
      for (const char digit : mutation.bits) {  // Each is the source's bit 0, or its complement.
        const Piece same{0, 0, 1};
        const bool is_same = (digit == '1') == ((source_.words[0] & 1) == 1);
        next_.push_back(is_same ? same : same.reversed(source_.length));
      }
      take(p1, length_);
      break;
    case MutationKind::small_deletion:
    case MutationKind::deletion:
      take_all_but(p1, p1 - change);
      break;
    case MutationKind::duplication:
      take(0, p3);
      take(p1, p1 + change);
      take(0, p1 + change - length_);
      take(p3, length_);
      break;
    case MutationKind::translocation:
      take_translocated(mutation);
      break;
  }
  pieces_.swap(next_);
  length_ += change;
  if (pieces_.size() > most_pieces) {
    halfway_ = bits();
    source_ = halfway_.strand();
    pieces_.assign(1, {0, 0, length_});
  }
}

Bits Splice::bits() const {
  Bits child(length_);
  with_widest_vectors([&] {
    int at = 0;
    for (const Piece& piece : pieces_) {
      copy_piece(source_, piece, child.words.data(), at);
      at += piece.length;
    }
    close_circle(child.words.data(), length_);
  });
  return child;
}

std::span<const Piece> Splice::pieces() const {
  return halfway_.length == 0 ? pieces_ : std::span<const Piece>{};
}

}  // namespace standard

Genome mutated(const Genome& genome, std::span<const Mutation> mutations) {
  require_genome_size(Rules::aevol5, genome.size());
  const standard::Bits parent(genome);
  standard::Splice splice;
  splice.start(parent.strand());
  for (const Mutation& mutation : mutations) {
    standard::check_mutation(mutation, splice.length());
    splice.apply(mutation);
  }
  return splice.bits().genome();
}

}  // namespace amorpha::evolve
