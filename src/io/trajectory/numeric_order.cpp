#include "io/trajectory/numeric_order.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <map>
#include <set>
#include <tuple>

#include "io/compression.hpp"
#include "io/text.hpp"
#include "io/trajectory/frame_source.hpp"

namespace amorpha::io {
namespace {

namespace fs = std::filesystem;

/// A number in a name, as spelled: g_-0.25e-3 has the parts g_, -, 0, 25 and e-3.
struct NameNumber {
  std::string before;
  std::string signs;
  std::string whole;
  std::string fraction;
  std::string exponent;
};

struct NumberedName {
  std::vector<NameNumber> numbers;
  std::string rest;
  std::string skeleton;

  explicit NumberedName(const fs::path& path) {
    constexpr const char* digits = "0123456789";
    const std::string name = uncompressed(path).native();
    std::size_t at = 0;
    const auto take_up_to = [&](std::size_t end) {
      const std::size_t start = std::exchange(at, std::min(end, name.size()));
      return name.substr(start, at - start);
    };
    const auto is_among = [&](std::size_t k, std::string_view set) {
      return k < name.size() && set.find(name[k]) != std::string::npos;
    };
    while (name.find_first_of(digits, at) != std::string::npos) {
      NameNumber& number = numbers.emplace_back();
      number.before = take_up_to(name.find_first_of(digits, at));
      number.signs = number.before.substr(number.before.find_last_not_of("+-") + 1);
      number.before.resize(number.before.size() - number.signs.size());
      number.whole = take_up_to(name.find_first_not_of(digits, at));
      if (is_among(at, ".p") && is_among(at + 1, digits)) {
        number.fraction = take_up_to(name.find_first_not_of(digits, ++at));
      }
      const std::size_t power = at + (is_among(at + 1, "+-") ? 2 : 1);
      const std::size_t end = std::min(name.size(), name.find_first_not_of(digits, power));
      if (is_among(at, "eE") && end > power && end <= power + 2) number.exponent = take_up_to(end);
      skeleton += number.before + '\0';
    }
    rest = take_up_to(name.size());
    skeleton += rest;
  }
};

/// How to read the numbers that stand in one place in the names of a series.
class NameField {
 public:
  void add(const NameNumber& number) {
    const bool follows_mark = number.before.find_last_of("_=./") + 1 == number.before.size();
    is_hyphenated_ &= number.signs.starts_with('-') && !(follows_mark && !number.before.empty());
    has_exponent_ |= !number.exponent.empty();
    starts_at_zero_ |= number.whole == "0" && follows_mark && !number.before.ends_with('.');
    signs_.insert(number.signs);
    if (!number.fraction.empty()) fractions_.insert(number.fraction);
  }

  [[nodiscard]] bool is_negative(const std::string& signs) const {
    return signs.size() > (is_hyphenated_ ? 1U : 0U) && signs.back() == '-';
  }
  [[nodiscard]] bool has_negative() const {
    return std::ranges::any_of(signs_, [&](const auto& signs) { return is_negative(signs); });
  }

  /// Digits after a point are a counter, as in run1.200, or decimals, as in shear_0.05. A sign, an
  /// exponent or a leading zero shows decimals, and a trailing zero a counter.
  [[nodiscard]] std::optional<bool> has_decimals() const {
    if (has_exponent_ || has_negative()) return true;
    bool leading_zero = false;
    bool trailing_zero = false;
    for (const std::string& fraction : fractions_) {
      leading_zero |= fraction.size() > 1 && fraction.front() == '0';
      trailing_zero |= fraction.size() > 1 && fraction.back() == '0';
    }
    return leading_zero == trailing_zero ? std::nullopt : std::optional(leading_zero);
  }

  /// As shear_0.1 does.
  [[nodiscard]] bool looks_like_a_quantity() const { return starts_at_zero_; }

 private:
  bool is_hyphenated_ = true;
  bool has_exponent_ = false;
  bool starts_at_zero_ = false;
  std::set<std::string> signs_;
  std::set<std::string> fractions_;
};

class NumberedNames {
 public:
  /// What is assumed where the names do not show whether they have decimals.
  enum class Reading : std::uint8_t { counters, likely_decimals, decimals };

  explicit NumberedNames(const std::vector<fs::path>& paths) : paths_(paths) {
    for (const fs::path& path : paths) {
      NumberedName& name = names_.emplace_back(path);
      // At the start of a name, a dash has nothing to join.
      if (!name.numbers.empty()) name.numbers.front().before.insert(0, "/");
      std::vector<NameField>& fields = fields_[name.skeleton];
      fields.resize(name.numbers.size());
      for (std::size_t k = 0; k < fields.size(); ++k) fields[k].add(name.numbers[k]);
    }
  }

  [[nodiscard]] bool has_negative() const {
    return std::ranges::any_of(fields_, [](const auto& series) {
      return std::ranges::any_of(series.second, &NameField::has_negative);
    });
  }

  struct Order {
    std::vector<fs::path> files;
    std::optional<std::size_t> tie;  ///< The place of a file that is level with the next.
  };

  [[nodiscard]] Order order(Reading reading) const {
    std::vector<std::pair<Key, fs::path>> keyed;
    keyed.reserve(paths_.size());
    for (std::size_t k = 0; k < paths_.size(); ++k) {
      keyed.emplace_back(key_of(names_[k], reading), paths_[k]);
    }
    std::ranges::sort(keyed);
    Order order;
    for (std::size_t k = 0; k < keyed.size(); ++k) {
      order.files.push_back(keyed[k].second);
      if (k > 0 && keyed[k].first == keyed[k - 1].first) order.tie = k - 1;
    }
    return order;
  }

 private:
  /// For each number: the text before it, its value, whether it lacks a minus, and its digits,
  /// padded so that counters too long for a double still compare.
  using Key = std::vector<std::tuple<std::string, double, bool, std::string>>;

  [[nodiscard]] Key key_of(const NumberedName& name, Reading reading) const {
    const auto padded = [](const std::string& digits) {
      constexpr std::size_t width = 24;
      return std::string(width - std::min(width, digits.size()), '0') + digits;
    };
    const std::vector<NameField>& fields = fields_.at(name.skeleton);
    Key key;
    for (std::size_t k = 0; k < fields.size(); ++k) {
      const NameNumber& number = name.numbers[k];
      const bool is_decimal = fields[k].has_decimals().value_or(
          reading == Reading::decimals ||
          (reading == Reading::likely_decimals && fields[k].looks_like_a_quantity()));
      const bool is_negative = fields[k].is_negative(number.signs);
      const std::string decimals = is_decimal ? "." + number.fraction + "0" + number.exponent : "";
      const double value = parse_real(number.whole + decimals).value_or(0.0);
      const std::string counter =
          is_decimal || number.fraction.empty() ? "" : padded(number.fraction);
      key.emplace_back(number.before, is_negative ? -value : value, !is_negative,
                       (value >= 0x1p53 ? padded(number.whole) : "") + counter);
    }
    key.emplace_back(name.rest, 0.0, false, "");
    return key;
  }

  const std::vector<fs::path>& paths_;
  std::vector<NumberedName> names_;
  std::map<std::string, std::vector<NameField>> fields_;
};

/// Each file's first step; nothing for a file that has none, or is cut off before it.
std::map<fs::path, std::int64_t> first_steps(const std::vector<fs::path>& paths) {
  std::map<fs::path, std::int64_t> steps;
  const ReadOptions options;
  for (const fs::path& path : paths) {
    try {
      const auto frame = open_source(ByteStream(path), options)->next(Executor::cpu(1), false);
      if (frame && !frame->header.step) return {};
      if (frame) steps[path] = *frame->header.step;
    } catch (const CutOff&) {  // NOLINT(bugprone-empty-catch): reading the series reports it.
    }
  }
  return steps;
}

bool steps_rise(const std::vector<fs::path>& files, const std::map<fs::path, std::int64_t>& steps) {
  std::vector<std::int64_t> in_order;
  for (const fs::path& file : files) {
    if (steps.contains(file)) in_order.push_back(steps.at(file));
  }
  return std::ranges::is_sorted(in_order);
}

[[noreturn]] void refuse_order(const fs::path& a, const fs::path& b, std::string_view cause) {
  throw FormatError(concat(
      a.string(), ": the order of this file and ", b.string(), " is ambiguous, as ", cause,
      "; list the files that are wanted in their order", worded(", and add --keep-order", "")));
}

}  // namespace

std::string skeleton_of(const fs::path& path) { return NumberedName(path).skeleton; }

bool has_negative_number(const std::vector<fs::path>& paths) {
  return NumberedNames(paths).has_negative();
}

std::vector<fs::path> in_numeric_order(const std::vector<fs::path>& paths) {
  using Reading = NumberedNames::Reading;
  const NumberedNames names(paths);
  const NumberedNames::Order counters = names.order(Reading::counters);
  const NumberedNames::Order decimals = names.order(Reading::decimals);
  const NumberedNames::Order* chosen = &counters;
  if (counters.files != decimals.files) {
    const std::map<fs::path, std::int64_t> steps = first_steps(paths);
    if (const bool fits = steps_rise(decimals.files, steps);
        fits != steps_rise(counters.files, steps)) {
      chosen = fits ? &decimals : &counters;
    } else if (names.order(Reading::likely_decimals).files == decimals.files) {
      chosen = &decimals;
    } else {
      const auto [a, b] = std::ranges::mismatch(counters.files, decimals.files);
      refuse_order(*a, *b, "the digits after the point may be decimals or a counter");
    }
  } else if (counters.tie) {
    chosen = &decimals;
  }
  if (const auto tie = chosen->tie) {
    refuse_order(chosen->files[*tie], chosen->files[*tie + 1], "their numbers are equal");
  }
  return chosen->files;
}

}  // namespace amorpha::io
