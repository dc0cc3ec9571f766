#pragma once

// JSON that people write: each refusal names the file, the key and the cause.

#include <amorpha/core/error.hpp>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "io/text.hpp"

namespace amorpha::io {

/// Allows comments and a byte order mark, but no key twice in one object.
/// @throws FormatError, which starts with `name`.
[[nodiscard]] nlohmann::json parse_json(std::string_view text, const std::string& name);

/// Borrows a value, and knows where it stands. Keys are found in any letter case. Every function
/// throws a FormatError if the value is of another kind.
class JsonValue {
 public:
  JsonValue(const nlohmann::json& value, std::string file, std::string place = {})
      : value_(&value), file_(std::move(file)), place_(std::move(place)) {}

  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }
  [[nodiscard]] JsonValue at(std::string_view key) const;
  /// Refuses any other key, as it is most likely misspelt.
  void allow_only(const std::vector<std::string>& keys) const;

  [[nodiscard]] std::vector<JsonValue> items(std::size_t most) const;
  [[nodiscard]] bool is_text() const { return value_->is_string(); }
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string file_name() const {
    std::string name = text();
    if (name.empty() || name.find('\0') != std::string::npos)
      fail(excerpt(name), " is not the name of a file");
    return name;
  }
  [[nodiscard]] double number() const;
  [[nodiscard]] int integer() const;

  /// "file: pairs[0].sigma"
  [[nodiscard]] std::string where() const { return place_.empty() ? file_ : file_ + ": " + place_; }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw FormatError(concat(where(), ": ", parts...));
  }

 private:
  [[nodiscard]] const nlohmann::json* find(std::string_view key) const;
  void expect(bool holds, std::string_view kind) const;

  const nlohmann::json* value_;
  std::string file_;
  std::string place_;
};

}  // namespace amorpha::io
