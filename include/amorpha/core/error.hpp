#pragma once

#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace amorpha {

/// Base of everything the library throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument is out of range or inconsistent with another.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A file's content is broken or ambiguous. The message starts with `path:line`.
class FormatError : public Error {
 public:
  using Error::Error;
};

/// The operating system refused to open, read or write a file.
class FileError : public Error {
 public:
  FileError(const std::string& message, int code) : Error(message), code_(code) {}

  /// The `errno` value.
  [[nodiscard]] int code() const noexcept { return code_; }

 private:
  int code_;
};

/// The GPU is absent or a CUDA call failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// Host or GPU memory ran out.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The executor's stop check asked for the work to end.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

namespace detail {

/// A borrowed value of any type that a stream prints. With it, the thousands of messages share one
/// compiled function.
struct Printable {
  const void* value;
  void (*print)(std::ostream&, const void*);
};

template <class T>
Printable printable(const T& value) {
  return {static_cast<const void*>(&value),
          [](std::ostream& out, const void* own) { out << *static_cast<const T*>(own); }};
}

/// A literal or a manipulator becomes a pointer, so that literals of all lengths are one type.
template <class T>
using Printed =
    std::conditional_t<std::is_array_v<T> || std::is_function_v<T>, std::decay_t<const T>, T>;

[[nodiscard]] std::string join(std::initializer_list<Printable> parts);
[[noreturn]] void refuse(std::initializer_list<Printable> parts);

}  // namespace detail

/// Joins the parts as a stream would print them.
template <class... Parts>
[[nodiscard]] std::string concat(const Parts&... parts) {
  return detail::join({detail::printable<detail::Printed<Parts>>(parts)...});
}

/// A count with its noun, such as "1 frame" or "2 frames".
[[nodiscard]] inline std::string counted(std::int64_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

/// Throws InvalidArgument with the joined parts unless `condition` holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) detail::refuse({detail::printable<detail::Printed<Parts>>(parts)...});
}

}  // namespace amorpha
