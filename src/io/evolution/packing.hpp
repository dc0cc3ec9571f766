#pragma once

// The values of an evolution checkpoint, packed and little-endian.

#include <amorpha/core/error.hpp>
#include <amorpha/evolve/genome.hpp>
#include <bit>

namespace amorpha::io {

static_assert(std::endian::native == std::endian::little);

/// A list is its number of items, then the items.
struct Packer {
  std::string bytes;

  template <class... Values>
  Packer& put(const Values&... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
    return *this;
  }

  template <class List>
  Packer& put_list(const List& list) {
    put(std::uint64_t{list.size()});
    bytes.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(list[0]));
    return *this;
  }

  Packer& put_genome(const evolve::Genome& genome) {
    return put(genome.size()).put_list(genome.words());
  }

  void put_section(std::string_view tag, const Packer& content) {
    bytes += tag;
    put_list(content.bytes);
  }
};

struct Unpacker {
  std::string_view rest;

  std::string_view take_bytes(std::uint64_t count, std::size_t each = 1) {
    require(count <= rest.size() / each, "a section ends early");
    const std::string_view taken = rest.substr(0, count * each);
    rest.remove_prefix(taken.size());
    return taken;
  }

  template <class T>
  T take() {
    T value{};
    take_bytes(sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }

  std::string_view take_text() { return take_bytes(take<std::uint64_t>()); }

  template <class T>
  std::vector<T> take_list() {
    const std::string_view bytes = take_bytes(take<std::uint64_t>(), sizeof(T));
    std::vector<T> list(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(list.data()), bytes.size());
    return list;
  }

  evolve::Genome take_genome() {
    const auto size = take<Index>();
    return {take_list<std::uint64_t>(), size};
  }
};

}  // namespace amorpha::io
