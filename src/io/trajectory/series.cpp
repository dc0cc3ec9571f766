#include "io/trajectory/series.hpp"

#include <glob.h>

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <cerrno>
#include <memory>
#include <set>
#include <string>

namespace amorpha::io {
namespace {

namespace fs = std::filesystem;

/// The name, less any .gz or .zst, with each run of digits replaced by what
/// `replace(digits, is_after_point)` makes of it. In 0.25.100 only 25 is after a point.
template <class Replace>
std::string with_numbers(fs::path path, Replace replace) {
  constexpr const char* digits = "0123456789";
  if (path.extension() == ".gz" || path.extension() == ".zst") path.replace_extension();
  const std::string& name = path.native();
  std::string result;
  bool is_after_point = false;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t start = std::min(name.size(), name.find_first_of(digits, at));
    const std::size_t end = std::min(name.size(), name.find_first_not_of(digits, start));
    const std::string between = name.substr(at, start - at);
    is_after_point = at > 0 && between == "." && !is_after_point;
    result += between;
    if (start < end) result += replace(name.substr(start, end - start), is_after_point);
    at = end;
  }
  return result;
}

std::vector<fs::path> sorted(const std::vector<fs::path>& paths, bool has_decimals) {
  const auto padded = [&](const std::string& number, bool is_after_point) {
    constexpr std::size_t width = 24;
    const std::string zeros(width - std::min(width, number.size()), '0');
    return has_decimals && is_after_point ? number + zeros : zeros + number;
  };
  std::vector<std::pair<std::string, fs::path>> keyed;
  keyed.reserve(paths.size());
  for (const fs::path& path : paths) keyed.emplace_back(with_numbers(path, padded), path);
  std::ranges::sort(keyed);
  std::vector<fs::path> result;
  result.reserve(paths.size());
  for (auto& [key, path] : keyed) result.push_back(std::move(path));
  return result;
}

/// Digits after a point are a counter, as in run1.200, or decimals, as in shear_0.05. Where their
/// lengths differ, a leading zero shows decimals and a trailing one a counter.
Series in_numeric_order(const std::vector<fs::path>& paths) {
  std::vector<std::set<std::string>> fields;  // What the names have after their k-th point.
  for (const fs::path& path : paths) {
    std::size_t k = 0;
    with_numbers(path, [&](const std::string& number, bool is_after_point) {
      if (is_after_point) {
        fields.resize(std::max(fields.size(), k + 1));
        fields[k++].insert(number);
      }
      return "";
    });
  }
  bool leading_zero = false;
  bool trailing_zero = false;
  for (const std::set<std::string>& field : fields) {
    for (const std::string& number : field) {
      leading_zero |= field.size() > 1 && number.size() > 1 && number.front() == '0';
      trailing_zero |= field.size() > 1 && number.size() > 1 && number.back() == '0';
    }
  }
  Series series{.files = sorted(paths, leading_zero && !trailing_zero)};
  series.order_is_ambiguous =
      !fields.empty() && leading_zero == trailing_zero && series.files != sorted(paths, true);
  return series;
}

std::vector<fs::path> matches_of(const fs::path& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) {
    throw FileError(pattern.string() + ": no file matches this pattern", ENOENT);
  }
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

}  // namespace

Series list_series(const std::vector<fs::path>& paths) {
  require(!paths.empty(), "a trajectory needs at least one file");
  Series series;
  std::vector<fs::path>& files = series.files;
  for (const fs::path& path : paths) {
    std::error_code ignored;
    const bool is_pattern = path.native().find_first_of("*?[") != std::string::npos;
    if (is_pattern && !fs::exists(path, ignored)) {
      const Series matches = in_numeric_order(matches_of(path));
      files.insert(files.end(), matches.files.begin(), matches.files.end());
      series.order_is_ambiguous |= matches.order_is_ambiguous;
    } else {
      files.push_back(path);
    }
  }
  // A shell puts dump.1000 before dump.200.
  const auto skeleton = [](const fs::path& path) {
    return with_numbers(path, [](const std::string&, bool) { return '0'; });
  };
  const std::string first = skeleton(files.front());
  if (std::ranges::all_of(files, [&](const fs::path& file) { return skeleton(file) == first; })) {
    return in_numeric_order(files);
  }
  return series;
}

}  // namespace amorpha::io
