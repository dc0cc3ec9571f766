#pragma once

// An option is declared once. Its flag, Python keyword, help, checks and entry in the resume file
// all follow from that declaration. Values arrive as text, written as on a command line.

#include <amorpha/core/config.hpp>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace amorpha::workflow {

/// Values by the names of their options, as in {{"cutoff", "1.5"}, {"min-neighbors", "6"}}.
/// A switch takes "true" or "false", and a list has commas between its items.
using Settings = std::map<std::string, std::string>;

/// One option, with its help and its checks. The functions that return it can be chained.
struct Option {
  /// Takes the text of a value. @throws InvalidArgument
  using Read = std::function<void(const std::string&)>;
  /// The value as the resume file holds it; nothing if it does not shape the results.
  using Record = std::function<std::optional<std::string>()>;

  std::string name;
  std::string form;  ///< Such as "N" or "mean|sum"; empty for a switch.
  std::string help;
  std::string group;
  Read read;
  Record record;
  std::optional<std::string> initial = std::nullopt;  ///< The record of the default.
  std::string shown_default = {};
  bool is_required = false;
  bool is_given = false;
  std::string needed = {};    ///< Another option or analysis, without which it makes no sense.
  std::string excluded = {};  ///< Another option, with which it makes none.

  /// Reads a value that the user gave. @throws InvalidArgument, also for a blank one.
  void give(const std::string& text);
  /// The help, followed by the default if there is one to show.
  [[nodiscard]] std::string help_with_default() const;

  /// The option must be given.
  Option& required();
  /// The option may be given only with this other option or analysis.
  Option& needs(std::string other);
  /// The option may not be given with this other one.
  Option& excludes(std::string other);
  /// Without an argument nothing is recorded, so the option may change when a job resumes.
  Option& recorded_as(Record text = [] { return std::nullopt; });

  /// Each number in the value must pass `test`. `range` ends the sentence "but must".
  Option& must(const std::string& range, const std::function<bool(double)>& test);
  /// Each number must be from `least` to `most`.
  Option& within(Index least, Index most);
  /// Each number must be `least` or more.
  Option& at_least(Index least);
  /// Each number must be positive and finite.
  Option& positive();
};

/// Options that write to variables, which must outlive them and hold the defaults.
class Options {
 public:
  using Variable =
      std::variant<bool*, int*, Index*, double*, std::optional<bool>*, std::optional<Index>*,
                   std::optional<double>*, std::string*, std::filesystem::path*,
                   std::vector<std::string>*, std::vector<double>*, std::vector<Index>*>;

  /// The title in the help of the options that follow.
  void group(std::string title) { group_ = std::move(title); }

  /// Declares an option that is read into a variable. `form` stands for its value in the help.
  Option& add(std::string name, Variable variable, std::string form, std::string help);
  /// Declares an option with its own ways to read and to record a value.
  Option& add(std::string name, Option::Read read, Option::Record record, std::string form,
              std::string help);
  Option& add(Option option) { return options_.emplace_back(std::move(option)); }

  /// Declares an option that takes one of some words, in either case. If the last is "none",
  /// "false" is that and "true" the first.
  template <class T>
  Option& choice(std::string name, T& variable,
                 const std::vector<std::pair<std::string, std::type_identity_t<T>>>& choices,
                 std::string help) {
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& [word, value] : choices) words.push_back(word);
    const auto choose = [&variable, choices](std::size_t k) { variable = choices[k].second; };
    const auto chosen = [&variable, choices]() -> std::optional<std::string> {
      for (const auto& [word, value] : choices) {
        if (value == variable) return word;
      }
      return std::nullopt;
    };
    return add_choice(std::move(name), words, choose, chosen, std::move(help));
  }

  [[nodiscard]] const std::deque<Option>& all() const { return options_; }
  /// The option of that name, or null.
  [[nodiscard]] Option* find(const std::string& name);

 private:
  Option& add_choice(std::string name, const std::vector<std::string>& words,
                     const std::function<void(std::size_t)>& choose, Option::Record chosen,
                     std::string help);

  std::string group_;
  std::deque<Option> options_;
};

/// The items of a list, without the blanks around them and without empty ones.
[[nodiscard]] std::vector<std::string> split(const std::string& list, char separator = ',');

/// Reads the value of an option.
/// @throws InvalidArgument, which names the option, unless the text is a positive finite number.
[[nodiscard]] double positive_number(const std::string& option, const std::string& text);

}  // namespace amorpha::workflow
