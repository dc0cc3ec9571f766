#include "workflow/runner/classes.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <numeric>

#include "io/frame_arrays.hpp"
#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

bool is_integer(const std::string& word) { return io::parse_integer(word).has_value(); }

/// A dash at the start of a value is its sign.
std::vector<std::string> values_in(const std::string& item) {
  std::vector<std::string> values(1);
  for (const char letter : item) {
    if (letter == '-' && !values.back().empty()) {
      values.emplace_back();
    } else if (letter != ' ') {
      values.back() += letter;
    }
  }
  return values;
}

}  // namespace

Classifier::Classifier(const Reducing& reducing, const Catalog& catalog) {
  for (const std::string& name : reducing.by) {
    const std::optional<NamedClass> named = catalog.named_class(name);
    if (named && !named_) {
      named_ = named;
      before_named_ = columns_.size();
    }
    for (const std::string& field : named ? named->fields : std::vector{name})
      columns_.push_back(catalog.column(field));
  }
  if (!reducing.listed.empty()) show_listed(reducing.listed);
}

void Classifier::show_listed(std::vector<std::string> listed) {
  // One class may be written with bare commas.
  if (columns_.size() > 1 && std::ranges::all_of(listed, is_integer))
    listed = {io::joined(listed, "-")};
  for (std::string& item : listed) {
    if (item == "rest") continue;
    if (named_) {
      item = with_named_class(item);
    } else if (std::ranges::count(item, '-') + 1 < std::ssize(columns_)) {
      throw UsageError(concat(spelled("by"), " has ", io::excerpt(item), ", but a class needs ",
                              columns_.size(), " values with - between them"));
    }
    if (std::ranges::count(shown_, item) == 0) shown_.push_back(item);
  }
  shown_.emplace_back("rest");
}

std::string Classifier::with_named_class(const std::string& item) const {
  const std::vector<std::string>& fields = named_.value().fields;
  const Index others = std::ssize(columns_) - std::ssize(fields);
  const auto before = static_cast<Index>(before_named_);
  std::vector<std::string> values = values_in(item);
  std::vector<std::string> numbers;
  if (std::ssize(values) > others)
    numbers.assign(values.begin() + before, values.end() - (others - before));
  while (numbers.size() > fields.size() && numbers.back() == "0") numbers.pop_back();
  if (numbers.empty() || numbers.size() > fields.size() ||
      !std::ranges::all_of(numbers, is_integer)) {
    throw UsageError(concat(spelled("by"), " has ", io::excerpt(item), ", but a class of ",
                            named_->name, " is up to ", fields.size(), " integers, for ",
                            fields.front(), " to ", fields.back(), ", with - between them",
                            others > 0 ? ", beside a value for each other column" : ""));
  }
  for (std::string& number : numbers) number = std::to_string(io::parse_integer(number).value());
  numbers.resize(fields.size(), "0");
  const auto place = values.erase(values.begin() + before, values.end() - (others - before));
  values.insert(place, numbers.begin(), numbers.end());
  return name_of(std::move(values));
}

std::string Classifier::name_of(std::vector<std::string> parts) const {
  for (std::size_t count = named_ ? named_->fields.size() : 0;
       named_ && count > named_->least_shown && parts[before_named_ + count - 1] == "0"; --count)
    parts.erase(parts.begin() + static_cast<Index>(before_named_ + count - 1));
  return io::joined(parts, "-");
}

FrameClasses Classifier::classify(FrameResults& found) const {
  Upload upload(found.exec);
  std::vector<ColumnView> views;
  std::vector<View<const double, 1>> values;
  View<const bool, 1> counted;
  for (const FieldColumn& column : columns_) {
    const ColumnView& view = views.emplace_back(found.view(column, true));
    const bool is_same = values.empty() || view.counted.data() == counted.data();
    counted = is_same ? view.counted : upload(io::both_flags(found.exec, counted, view.counted));
    values.push_back(view.values);
  }
  particles::Classes classes;
  try {
    classes = particles::classify(found.exec, values, counted);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(concat(spelled("by"), ": ", error.what()));
  }
  const std::size_t width = views.size();
  const auto key_of = [&](Index group, std::size_t c) {
    return static_cast<Index>(classes.keys[static_cast<std::size_t>(group) * width + c]);
  };
  FrameClasses result{std::move(classes.groups), {}, {}, width == 1 && views[0].labels.empty()};
  for (Index group = 0; group < result.groups.count; ++group) {
    std::vector<std::string> parts;
    for (std::size_t c = 0; c < width; ++c) {
      const Index key = key_of(group, c);
      parts.push_back(views[c].labels.empty() ? std::to_string(key) : views[c].labels[key]);
    }
    result.names.push_back(name_of(std::move(parts)));
  }
  // Labels are coded as they turn up, which depends on the order of the rows.
  result.order.resize(result.names.size());
  std::iota(result.order.begin(), result.order.end(), 0);
  std::ranges::sort(result.order, [&](Index a, Index b) {
    for (std::size_t c = 0; c < width; ++c) {
      const Index first = key_of(a, c);
      const Index second = key_of(b, c);
      const std::span<const std::string> labels = views[c].labels;
      if (first != second) return labels.empty() ? first < second : labels[first] < labels[second];
    }
    return false;
  });
  return result;
}

bool Classifier::show_all(const FrameClasses& classes) {
  if (classes.groups.count > most_shown_classes) return false;
  for (const std::int32_t group : classes.order) shown_.push_back(classes.names[group]);
  has_rest_ = columns_.size() > 1 || columns_[0].field != "type" || shown_.empty();
  // A label of that name joins the classes that turn up later.
  if (has_rest_) std::erase(shown_, "rest");
  if (has_rest_) shown_.emplace_back("rest");
  return true;
}

particles::Groups Classifier::shown_groups(const Executor& exec,
                                           const FrameClasses& classes) const {
  std::vector<std::int32_t> targets;
  for (const std::string& name : classes.names) {
    const auto found = std::ranges::find(shown_, name);
    require(found != shown_.end() || has_rest_, "the type ", io::excerpt(name),
            " is not in the first frame, so it has no columns; list the types, as in ",
            spelled("by", concat("type=", shown_.front(), ",", name)));
    targets.push_back(
        static_cast<std::int32_t>(std::min(found, shown_.end() - 1) - shown_.begin()));
  }
  return particles::regroup(exec, classes.groups, targets, std::ssize(shown_));
}

}  // namespace amorpha::workflow
