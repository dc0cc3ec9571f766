#include "io/series.hpp"

#include <glob.h>

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <cerrno>
#include <memory>
#include <string>

namespace amorpha::io {
namespace {

namespace fs = std::filesystem;

/// The name with each run of digits replaced by what `replace` makes of it.
template <class Replace>
std::string with_numbers(const fs::path& path, Replace replace) {
  constexpr const char* digits = "0123456789";
  const std::string& name = path.native();
  std::string result;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t start = std::min(name.size(), name.find_first_of(digits, at));
    const std::size_t end = std::min(name.size(), name.find_first_not_of(digits, start));
    result += name.substr(at, start - at);
    if (start < end) result += replace(name.substr(start, end - start));
    at = end;
  }
  return result;
}

void sort_numerically(std::vector<fs::path>& paths) {
  std::vector<std::pair<std::string, fs::path>> keyed;
  keyed.reserve(paths.size());
  const auto padded = [](const std::string& number) {
    constexpr std::size_t width = 24;
    return std::string(width - std::min(width, number.size()), '0') + number;
  };
  for (const fs::path& path : paths) keyed.emplace_back(with_numbers(path, padded), path);
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, paths.begin(), [](const auto& pair) { return pair.second; });
}

std::vector<fs::path> matches_of(const fs::path& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) {
    throw FileError(pattern.string() + ": no file matches this pattern", ENOENT);
  }
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  sort_numerically(paths);
  return paths;
}

}  // namespace

std::vector<fs::path> list_series(const std::vector<fs::path>& paths) {
  require(!paths.empty(), "a trajectory needs at least one file");
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    std::error_code ignored;
    const bool is_pattern = path.native().find_first_of("*?[") != std::string::npos;
    if (is_pattern && !fs::exists(path, ignored)) {
      std::ranges::copy(matches_of(path), std::back_inserter(files));
    } else {
      files.push_back(path);
    }
  }
  // A shell puts dump.1000 before dump.200.
  const auto skeleton = [](const fs::path& path) {
    return with_numbers(path, [](const std::string&) { return '0'; });
  };
  const std::string first = skeleton(files.front());
  if (std::ranges::all_of(files, [&](const fs::path& file) { return skeleton(file) == first; })) {
    sort_numerically(files);
  }
  return files;
}

}  // namespace amorpha::io
