#include "roles.hpp"

#include <string>

#include "text.hpp"

namespace inlier::data {

Role guess_role(std::string_view header) {
  const Words words(header);
  // A control system's own endings outrank the words before them.
  const Words bare(name_from(header));
  if (bare.ends({"pv", "meas", "fb", "feedback"})) return Role::observation;
  if (bare.ends({"sp", "sv", "setpoint"})) return Role::set_point;
  if (bare.ends({"mode"})) return Role::mode;
  // Plain "out" also ends the name of a temperature at an outlet.
  const bool tagged = header.find_first_of(".:/") != std::string::npos && bare.all().size() > 1;
  if (bare.ends({"op", "mv"}) || (tagged && bare.ends({"out", "output", "cv", "co", "run"}))) {
    return Role::action;
  }
  if (words.starts({"observation", "observations", "obs", "state"})) return Role::observation;
  if (words.starts({"action", "actions", "u"})) return Role::action;
  if (words.is({"reward", "rewards"})) return Role::reward;
  if (words.is({"terminal", "terminated"})) return Role::terminal;
  if (words.is({"index", "step",      "row",     "sample",     "id",       "unnamed",
                "done",  "truncated", "no",      "record",     "recordno", "recno",
                "seq",   "count",     "counter", "indexlevel", "year",     "month",
                "day",   "hour",      "minute",  "second",     "millitm"}) ||
      words.starts({"next"}) || words.has({"timestamp", "epoch"})) {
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
