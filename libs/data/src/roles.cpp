#include "roles.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "text.hpp"

namespace inlier::data {
namespace {

// "uFreCool_2 (%)" has the words u, fre and cool.
class Words {
 public:
  explicit Words(std::string_view header) {
    char before = ' ';
    for (const char c : header) {
      const bool starts = !is_letter(before) || (before >= 'a' && c <= 'Z');
      if (is_letter(c) && starts) words_.emplace_back();
      if (is_letter(c)) words_.back() += lower_case({&c, 1});
      before = c;
    }
  }

  using List = std::initializer_list<std::string_view>;
  [[nodiscard]] bool has(List any) const {
    return std::ranges::find_first_of(words_, any) != words_.end();
  }
  [[nodiscard]] bool starts(List any) const {
    return !words_.empty() && std::ranges::find(any, words_.front()) != any.end();
  }
  [[nodiscard]] bool is(List any) const { return words_.size() == 1 && starts(any); }

 private:
  std::vector<std::string> words_;
};

}  // namespace

Role guess_role(std::string_view header) {
  const Words words(header);
  if (words.starts({"observation", "observations", "obs", "state"})) return Role::observation;
  if (words.starts({"action", "actions", "u"})) return Role::action;
  if (words.is({"reward", "rewards"})) return Role::reward;
  if (words.is({"terminal", "terminated"})) return Role::terminal;
  if (words.is({"index", "step", "row", "sample", "id", "unnamed", "done", "truncated"}) ||
      words.starts({"next"})) {
    return Role::index;
  }
  if (words.has({"setpoint", "set", "sp", "target", "goal", "reference"})) return Role::set_point;
  if (words.has({"wea", "weather", "ambient", "outdoor", "outside", "solar", "load", "price",
                 "demand", "disturbance"})) {
    return Role::disturbance;
  }
  if (words.has({"temp", "temperature", "pressure", "level", "speed", "velocity"})) {
    return words.has({"cmd", "command"}) ? Role::action : Role::observation;
  }
  const bool sets =
      words.has({"action", "torque", "force", "power", "heater", "valve", "pump", "fan", "cmd",
                 "command", "control", "input", "duty", "pwm", "throttle", "mv"});
  return sets || (words.is({"q"}) && header.starts_with('Q')) ? Role::action : Role::observation;
}

bool looks_like_radians(std::string_view header) {
  const Words words(header);
  return words.has({"theta", "angle", "phi", "rad"}) &&
         header.find("\u00b0") == std::string::npos &&
         !words.has({"deg", "degrees", "dot", "s", "rate", "speed", "velocity", "sin", "cos"});
}

}  // namespace inlier::data
