#include <algorithm>
#include <amorpha/core/spelling.hpp>

namespace amorpha {

std::atomic<bool> spells_keywords = false;

std::string worded(std::string_view for_flags, std::string_view for_keywords) {
  return std::string(spells_keywords ? for_keywords : for_flags);
}

std::string spelled(std::string_view option) {
  std::string keyword(option);
  std::ranges::replace(keyword, '-', '_');
  return worded("--" + std::string(option), keyword);
}

std::string spelled(std::string_view option, std::string_view flag_value,
                    std::string_view keyword_value) {
  return spelled(option) +
         worded(concat(flag_value.empty() ? "" : " ", flag_value), concat("=", keyword_value));
}

std::string spelled(std::string_view option, std::string_view word) {
  return spelled(option, word, concat('"', word, '"'));
}

std::string switched_on(std::string_view option) { return spelled(option, "", "True"); }

}  // namespace amorpha
