#pragma once

#include <cstdint>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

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

/// Joins the parts as a stream would print them.
template <class... Parts>
[[nodiscard]] std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);  // Or a lack of memory would silently cut the text short.
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Such as "1 frame" or "2 frames".
[[nodiscard]] inline std::string counted(std::int64_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

/// Throws InvalidArgument with the joined parts unless `condition` holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) throw InvalidArgument(concat(parts...));
}

}  // namespace amorpha
