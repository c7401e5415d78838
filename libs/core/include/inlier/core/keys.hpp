#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/json.hpp"

namespace inlier {

/// One key's line in `inlier list`.
struct KeyHelp {
  std::string path;
  std::string value;  ///< As JSON; "null" where it is chosen automatically.
  std::string help;
};

/// Reads one JSON object into an options struct, which declares each key once:
///
///     void keys(Keys& key) { key("batch", batch, "Transitions in one update").at_least(1); }
///
/// An absent or null key keeps the member's value. Faults throw InputError with the key's path.
class Keys {
 public:
  /// Checks on the value just read. They apply to each item of a list, and skip an empty optional.
  class Key {
   public:
    const Key& at_least(double least) const;
    const Key& above(double bound) const;
    const Key& at_most(double most) const;
    const Key& below(double bound) const;
    const Key& one_of(const std::vector<std::string>& names) const;

   private:
    friend Keys;
    Key(const Keys& keys, std::string name) : keys_(keys), name_(std::move(name)) {}
    const Key& require(bool (*holds)(double, double), double bound, const char* words) const;

    const Keys& keys_;
    std::string name_;
  };

  /// `given` is an object or null. `path` is its place in the config, such as "agent".
  Keys(const Json& given, std::string path);
  ~Keys();

  /// T is bool, int, std::int64_t, double or std::string; a std::optional of one of those; a
  /// std::vector of int, double or std::string; or Json, for a value that the caller parses.
  template <class T>
  Key operator()(const std::string& name, T& value, const std::string& help);

  /// A nested object, read into another options struct.
  template <class Options>
  void section(const std::string& name, Options& options) {
    Keys inner(given(name), path_of(name));
    options.keys(inner);
    adopt(name, inner);
  }

  /// Refuses any key that was not declared, naming the nearest that was.
  void finish() const;

  /// Every declared key with its value, defaults included.
  [[nodiscard]] const Json& resolved() const;
  [[nodiscard]] const std::vector<KeyHelp>& help() const;
  [[nodiscard]] std::string path_of(const std::string& name) const;

 private:
  [[nodiscard]] const Json& given(const std::string& name) const;
  void adopt(const std::string& name, const Keys& inner);

  struct State;
  std::unique_ptr<State> state_;
};

/// Reads `given` into a default Options, and refuses unknown keys.
template <class Options>
Options parse_options(const Json& given, const std::string& path) {
  Options options;
  Keys keys(given, path);
  options.keys(keys);
  keys.finish();
  return options;
}

}  // namespace inlier
