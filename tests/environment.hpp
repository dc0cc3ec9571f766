#pragma once

#include <cstdlib>
#include <map>
#include <optional>
#include <string>

namespace amorpha {

/// Sets environment variables, or unsets those without a value, until the end of the scope.
class ScopedEnvironment {
 public:
  using Variables = std::map<std::string, std::optional<std::string>>;

  explicit ScopedEnvironment(const Variables& variables) {
    for (const auto& [name, value] : variables) {
      const char* old = std::getenv(name.c_str());
      previous_[name] = old != nullptr ? std::optional<std::string>(old) : std::nullopt;
    }
    apply(variables);
  }
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
  ~ScopedEnvironment() { apply(previous_); }

 private:
  static void apply(const Variables& variables) {
    for (const auto& [name, value] : variables) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
  }

  Variables previous_;
};

}  // namespace amorpha
