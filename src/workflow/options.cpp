#include <amorpha/core/spelling.hpp>
#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/options.hpp>
#include <cmath>
#include <sstream>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

template <class T>
void read_value(const std::string& name, const std::string& text, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    require(text == "true" || text == "false", spelled(name), " is ", io::excerpt(text),
            ", but must be true or false");
    value = text == "true";
  } else if constexpr (std::is_integral_v<T>) {
    const std::optional<std::int64_t> number = io::parse_integer(io::trimmed(text));
    require(number.has_value(), spelled(name), " has ", io::excerpt(text),
            ", which is not an integer");
    require(std::in_range<T>(*number), spelled(name), " is ", *number, ", which is out of range");
    value = static_cast<T>(*number);
  } else if constexpr (requires { value.has_value(); }) {
    read_value(name, text, value.emplace());
    if (text == "false") value.reset();  // A switch that is off is not given.
  } else if constexpr (std::is_assignable_v<T&, std::string>) {
    require(!std::is_same_v<T, std::filesystem::path> || (text != "true" && text != "false"),
            spelled(name), " is ", text, ", but must name a file");
    value = text;
  } else if constexpr (requires { value.emplace_back(); }) {
    value.clear();
    for (const std::string& item : split(text)) read_value(name, item, value.emplace_back());
  } else {
    const std::optional<double> number = io::parse_real(io::trimmed(text));
    require(number.has_value(), spelled(name), " has ", io::excerpt(text),
            ", which is not a number");
    value = *number;
  }
}

// Resume files hold these spellings, so they must not change.
std::string text_of(bool value) { return value ? "on" : ""; }
std::string text_of(std::integral auto value) { return std::to_string(value); }
std::string text_of(double value) { return io::format_real(value, 0); }
template <class T>
std::string text_of(std::optional<T> value) {
  return value ? text_of(*value) : "";
}
std::string text_of(const std::string& value) { return value; }
std::string text_of(const std::filesystem::path& value) { return value.filename().string(); }
std::string text_of(const std::vector<std::string>& words) { return io::joined(words, ","); }
template <class Number>
std::string text_of(const std::vector<Number>& numbers) {
  std::string text;
  for (const Number number : numbers) text += text_of(number) + " ";
  return text;
}

}  // namespace

std::vector<std::string> split(const std::string& list, char separator) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, separator);) {
    if (!io::trimmed(item).empty()) items.emplace_back(io::trimmed(item));
  }
  return items;
}

double positive_number(const std::string& option, const std::string& text) {
  const double number = io::parse_real(io::trimmed(text)).value_or(0.0);
  require(number > 0.0 && std::isfinite(number), spelled(option), " has ", io::excerpt(text),
          ", which is not a positive number");
  return number;
}

void Option::give(const std::string& text) {
  // An unset shell variable would otherwise pass for the default.
  require(text.find_first_not_of(", ") != std::string::npos, spelled(name), ": the value is empty");
  read(text);
  is_given = !form.empty() || text == "true";
}

std::string Option::help_with_default() const {
  return shown_default.empty() ? help : help + " (default " + shown_default + ")";
}

Option& Option::required() {
  is_required = true;
  return *this;
}

Option& Option::needs(std::string other) {
  needed = std::move(other);
  return *this;
}

Option& Option::excludes(std::string other) {
  excluded = std::move(other);
  return *this;
}

Option& Option::recorded_as(Record text) {
  record = std::move(text);
  initial = record();
  return *this;
}

Option& Option::must(const std::string& range, const std::function<bool(double)>& test) {
  if (const auto number = io::parse_real(shown_default); number && !test(*number)) {
    shown_default.clear();  // It only stands for a value that is not given.
  }
  read = [range, test, option = name, inner = std::move(read)](const std::string& text) {
    inner(text);
    for (const std::string& item : split(text)) {
      require(test(io::parse_real(item).value()), spelled(option), " is ", item, ", but must ",
              range);
    }
  };
  return *this;
}

Option& Option::within(Index least, Index most) {
  return must(concat("be ", least, " to ", most), [=](double value) {
    return value >= static_cast<double>(least) && value <= static_cast<double>(most);
  });
}

Option& Option::at_least(Index least) {
  return must(least == 0 ? "not be negative" : concat("be at least ", least),
              [=](double value) { return value >= static_cast<double>(least); });
}

Option& Option::positive() {
  if (shown_default == "0") shown_default.clear();
  read = [option = name, inner = std::move(read)](const std::string& text) {
    for (const std::string& item : split(text)) static_cast<void>(positive_number(option, item));
    inner(text);
  };
  return *this;
}

Option& Options::add(std::string name, Option::Read read, Option::Record record, std::string form,
                     std::string help) {
  return add(Option{std::move(name), std::move(form), std::move(help), group_, std::move(read), {}})
      .recorded_as(std::move(record));
}

Option& Options::add(std::string name, Variable variable, std::string form, std::string help) {
  const auto read = [name, variable](const std::string& text) {
    std::visit([&](auto* value) { read_value(name, text, *value); }, variable);
  };
  const auto record = [variable] {
    return std::visit([](const auto* value) { return text_of(*value); }, variable);
  };
  Option& added = add(std::move(name), read, record, std::move(form), std::move(help));
  added.shown_default = record();
  return added;
}

Option& Options::add_choice(std::string name, const std::vector<std::string>& words,
                            const std::function<void(std::size_t)>& choose, Option::Record chosen,
                            std::string help) {
  const auto read = [=](const std::string& text) {
    std::string word = io::lower_case(text);
    if (words.back() == "none" && (word == "true" || word == "false"))
      word = word == "true" ? words.front() : "none";
    const auto found = std::ranges::find(words, word);
    require(found != words.end(), spelled(name), " is ", io::excerpt(text), ", but must be one of ",
            io::joined(words, ", "));
    choose(static_cast<std::size_t>(found - words.begin()));
  };
  Option& added =
      add(std::move(name), read, std::move(chosen), io::joined(words, "|"), std::move(help));
  added.shown_default = added.initial.value_or("");
  return added;
}

Option* Options::find(const std::string& name) {
  const auto found = std::ranges::find(options_, name, &Option::name);
  return found == options_.end() ? nullptr : &*found;
}

}  // namespace amorpha::workflow
