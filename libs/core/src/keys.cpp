#include "inlier/core/keys.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

[[noreturn]] void refuse(const std::string& path, std::string_view expected, const Json& found) {
  throw InputError("{}: expected {}, but found {:.60}.", path, expected,
                   found.dump(-1, ' ', false, Json::error_handler_t::replace));
}

template <class T>
void read(const Json& json, const std::string& path, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    if (!json.is_boolean()) refuse(path, "true or false", json);
  } else if constexpr (std::is_integral_v<T>) {
    // 1e5 is a whole number too.
    const double number = json.is_number() ? json.get<double>() : NAN;
    const auto most = static_cast<double>(std::numeric_limits<T>::max());
    if (number != std::floor(number)) refuse(path, "a whole number", json);
    if (std::abs(number) >= most) refuse(path, fmt::format("a number under {}", most), json);
  } else if constexpr (std::is_same_v<T, double>) {
    if (!json.is_number()) refuse(path, "a number", json);
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (!json.is_string()) refuse(path, "text in quotes", json);
  }
  value = json.get<T>();
}

template <class T>
void read(const Json& json, const std::string& path, std::optional<T>& value) {
  read(json, path, value.emplace());
}

// A single item stands for a list of one.
template <class T>
void read(const Json& json, const std::string& path, std::vector<T>& values) {
  values.clear();
  for (const Json& item : json.is_array() ? json : Json::array({json})) {
    read(item, path, values.emplace_back());
  }
}

}  // namespace

struct Keys::State {
  Json given;
  std::string path;
  Json resolved = Json::object();
  std::vector<KeyHelp> help;
};

Keys::Keys(const Json& given, std::string path) : state_(std::make_unique<State>()) {
  if (!given.is_object() && !given.is_null()) {
    refuse(path.empty() ? "the config" : path, "an object in braces", given);
  }
  state_->given = given;
  state_->path = std::move(path);
}

Keys::~Keys() = default;

template <class T>
Keys::Key Keys::operator()(const std::string& name, T& value, const std::string& help) {
  if (const Json& json = given(name); !json.is_null()) read(json, path_of(name), value);
  Json& resolved = state_->resolved[name];
  if constexpr (requires { value.has_value(); }) {
    if (value) resolved = *value;
  } else {
    resolved = value;
  }
  state_->help.push_back(
      {path_of(name), resolved.dump(-1, ' ', false, Json::error_handler_t::replace), help});
  return {*this, name};
}

using Text = const std::string&;
template Keys::Key Keys::operator()(Text, bool&, Text);
template Keys::Key Keys::operator()(Text, int&, Text);
template Keys::Key Keys::operator()(Text, std::int64_t&, Text);
template Keys::Key Keys::operator()(Text, double&, Text);
template Keys::Key Keys::operator()(Text, std::string&, Text);
template Keys::Key Keys::operator()(Text, std::optional<bool>&, Text);
template Keys::Key Keys::operator()(Text, std::optional<int>&, Text);
template Keys::Key Keys::operator()(Text, std::optional<std::int64_t>&, Text);
template Keys::Key Keys::operator()(Text, std::optional<double>&, Text);
template Keys::Key Keys::operator()(Text, std::optional<std::string>&, Text);
template Keys::Key Keys::operator()(Text, std::vector<int>&, Text);
template Keys::Key Keys::operator()(Text, std::vector<double>&, Text);
template Keys::Key Keys::operator()(Text, std::vector<std::string>&, Text);
template Keys::Key Keys::operator()(Text, Json&, Text);

void Keys::finish() const {
  std::vector<std::string> known;
  for (const auto& item : state_->resolved.items()) known.push_back(item.key());
  for (const auto& item : state_->given.items()) {
    if (!state_->resolved.contains(item.key())) {
      throw InputError("unknown key '{}'. {}", path_of(item.key()), suggest(item.key(), known));
    }
  }
}

const Json& Keys::resolved() const { return state_->resolved; }

const std::vector<KeyHelp>& Keys::help() const { return state_->help; }

std::string Keys::path_of(const std::string& name) const {
  return state_->path.empty() ? name : state_->path + "." + name;
}

const Json& Keys::given(const std::string& name) const {
  static const Json absent;
  return state_->given.contains(name) ? state_->given.at(name) : absent;
}

void Keys::adopt(const std::string& name, const Keys& inner) {
  inner.finish();
  state_->resolved[name] = inner.resolved();
  state_->help.insert(state_->help.end(), inner.help().begin(), inner.help().end());
}

// Iterating over a scalar yields the scalar, and over null, nothing.
const Keys::Key& Keys::Key::require(bool (*holds)(double, double), double bound,
                                    const char* words) const {
  for (const Json& item : keys_.resolved().at(name_)) {
    if (!holds(item.get<double>(), bound)) {
      refuse(keys_.path_of(name_), fmt::format("a number {} {}", words, bound), item);
    }
  }
  return *this;
}

const Keys::Key& Keys::Key::at_least(double least) const {
  return require([](double a, double b) { return a >= b; }, least, "of at least");
}

const Keys::Key& Keys::Key::above(double bound) const {
  return require([](double a, double b) { return a > b; }, bound, "above");
}

const Keys::Key& Keys::Key::at_most(double most) const {
  return require([](double a, double b) { return a <= b; }, most, "within the limit of");
}

const Keys::Key& Keys::Key::below(double bound) const {
  return require([](double a, double b) { return a < b; }, bound, "below");
}

const Keys::Key& Keys::Key::one_of(const std::vector<std::string>& names) const {
  for (const Json& item : keys_.resolved().at(name_)) {
    const auto value = item.get<std::string>();
    if (std::ranges::find(names, value) == names.end()) {
      throw InputError("{}: unknown value '{}'. {}", keys_.path_of(name_), value,
                       suggest(value, names));
    }
  }
  return *this;
}

}  // namespace inlier
