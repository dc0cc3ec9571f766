#include "io/potential/json_input.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "io/text.hpp"

namespace amorpha::io {
namespace {

/// Finds syntax errors, and the repeated keys of which the parser would silently keep the last.
class JsonChecker final : public nlohmann::json::json_sax_t {
 public:
  JsonChecker(std::string_view text, std::string name)
      : text_(text), name_(std::move(name)), stream_(std::string(text)) {}

  void check() {
    nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json, true, true);
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    if (keys_.back().insert(lower_case(name)).second) return true;
    fail(bytes_read(), concat("the key ", excerpt(name), " is given twice"));
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // The library's own place, and the text that it quotes, give way to the line.
    std::string_view cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
    cause = cause.substr(0, std::min(cause.find("; last read"), cause.find(" parsing '")));
    const std::size_t at = std::min(position, text_.size()) - (text_.empty() ? 0 : 1);
    const std::size_t start = text_.substr(0, at).rfind('\n') + 1;
    const std::string_view near = text_.substr(std::max(start + 40, at) - 40);
    fail(at, concat("this is not valid JSON (", cause, ")",
                    text_.empty() ? "" : " near " + excerpt(near.substr(0, near.find('\n')))));
  }

 private:
  bool enter() {
    constexpr std::size_t deepest = 64;
    if (keys_.size() == deepest) fail(bytes_read(), concat("brackets are over ", deepest, " deep"));
    keys_.emplace_back();
    return true;
  }

  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::size_t bytes_read() { return static_cast<std::size_t>(stream_.tellg()); }

  [[noreturn]] void fail(std::size_t position, const std::string& cause) const {
    const auto line = std::ranges::count(text_.substr(0, position), '\n') + 1;
    throw FormatError(concat(name_, ":", line, ": ", cause));
  }

  std::string_view text_;
  std::string name_;
  std::istringstream stream_;  ///< The parser tells its position only with an error.
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

nlohmann::json parse_json(std::string_view text, const std::string& name) {
  if (text.find('\0') != std::string_view::npos) {  // The parser would take it for the end.
    throw FormatError(concat(name, ": this is not UTF-8 text; if it is UTF-16, save it as UTF-8"));
  }
  JsonChecker(text, name).check();
  return nlohmann::json::parse(text, nullptr, true, true);
}

void JsonValue::expect(bool holds, std::string_view kind) const {
  if (holds) return;
  const std::string found = value_->is_structured()
                                ? (value_->is_array() ? "a list" : "an object")
                                : (is_text() ? "the text " + excerpt(text()) : value_->dump());
  fail("expected ", kind, ", but found ", found);
}

const nlohmann::json* JsonValue::find(std::string_view key) const {
  expect(value_->is_object(), "an object in { }");
  for (const auto& member : value_->items()) {
    if (lower_case(member.key()) == key) return &member.value();
  }
  return nullptr;
}

JsonValue JsonValue::at(std::string_view key) const {
  const nlohmann::json* member = find(key);
  if (member == nullptr) fail("the key '", key, "' is missing");
  return {*member, file_, concat(place_, place_.empty() ? "" : ".", key)};
}

void JsonValue::allow_only(const std::vector<std::string>& keys) const {
  expect(value_->is_object(), "an object in { }");
  for (const auto& member : value_->items()) {
    if (std::ranges::count(keys, lower_case(member.key())) > 0) continue;
    fail("the key ", excerpt(member.key()), " is unknown; the keys here are ", joined(keys, ", "));
  }
}

std::vector<JsonValue> JsonValue::items(std::size_t most) const {
  expect(value_->is_array(), "a list in [ ]");
  if (value_->size() > most) fail("the list has ", value_->size(), " items, but may have ", most);
  std::vector<JsonValue> all;
  all.reserve(value_->size());
  for (const nlohmann::json& item : *value_) {
    all.emplace_back(item, file_, concat(place_, "[", all.size(), "]"));
  }
  return all;
}

std::string JsonValue::text() const {
  expect(is_text(), "text in quotes");
  return value_->get<std::string>();
}

double JsonValue::number() const {
  expect(value_->is_number(), is_text() ? "a number without quotes" : "a number");
  return value_->get<double>();
}

int JsonValue::integer() const {
  const double value = number();
  expect(value == std::trunc(value) && std::abs(value) < 0x1p31, "a whole number below 2^31");
  return static_cast<int>(value);
}

}  // namespace amorpha::io
