#include <amorpha/core/error.hpp>
#include <amorpha/evolve/genome.hpp>
#include <cctype>

namespace amorpha::evolve {

Genome::Genome(std::string_view digits) {
  words_.reserve(digits.size() / 64 + 1);
  for (std::size_t place = 0; place < digits.size(); ++place) {
    const auto digit = static_cast<unsigned char>(digits[place]);
    if (digit != '0' && digit != '1') {
      if (std::isspace(digit) != 0) continue;
      throw InvalidArgument(
          concat("evolve: character ", place + 1, " of the genome is ",
                 std::isprint(digit) != 0 ? concat("'", digit, "'") : concat("byte ", +digit),
                 ", but must be 0 or 1"));
    }
    if (size_ % 64 == 0) words_.push_back(0);
    words_.back() |= static_cast<std::uint64_t>(digit - '0') << (size_++ % 64);
  }
}

Genome::Genome(std::span<const std::uint64_t> words, Index size) : size_(size) {
  require(size >= 0 && size <= 64 * std::ssize(words), "Genome: ", words.size(),
          " words do not hold ", size, " bits");
  words_.assign(words.begin(), words.begin() + (size + 63) / 64);
  if (size % 64 != 0) words_.back() &= (std::uint64_t{1} << (size % 64)) - 1;
}

std::string Genome::digits() const {
  std::string text(static_cast<std::size_t>(size_), '0');
  for (std::size_t i = 0; i < text.size(); ++i) {
    text[i] = static_cast<char>('0' + ((words_[i / 64] >> (i % 64)) & 1));
  }
  return text;
}

}  // namespace amorpha::evolve
