#include "inlier/export/c_header.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "c_functions.hpp"
#include "printing.hpp"

namespace inlier::exports {
namespace {

constexpr std::string_view kTemplate =
#include "policy.h.in.inc"
    ;

using Signal = Nameplate::Signal;

// A question mark could start a trigraph.
std::string c_string(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char letter : text) {
    const bool plain = letter >= ' ' && letter != '"' && letter != '\\' && letter != '?';
    result += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  return result + '"';
}

template <class Print>
std::string listed(const std::vector<Signal>& signals, Print print) {
  std::vector<std::string> items(signals.size());
  std::ranges::transform(signals, items.begin(), print);
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string offsets_of(const std::vector<Signal>& signals) {
  return listed(signals, [](const Signal& signal) { return c_number(signal.offset); });
}

std::string defines(const Controller& controller, const std::string& prefix) {
  const Nameplate& nameplate = controller.nameplate;
  std::string text;
  const auto define = [&](std::string_view name, const auto& value) {
    text += fmt::format("#define {}_{} {}\n", prefix, name, value);
  };
  define("FINGERPRINT", c_string(nameplate.fingerprint));
  define("VERDICT", c_string(nameplate.verdict));
  define("INTERVAL", c_number(nameplate.interval) + " /* Seconds a step; 0 if unknown. */");
  define("OBSERVATIONS", nameplate.inputs.size());
  define("ACTIONS", nameplate.actions.size());
  define("WINDOW", controller.window());
  define("STATE_SIZE", controller.state_size());
  define("HOLD_STEPS", nameplate.hold_steps);
  define("HAS_REGION", controller.graph.defines("in_data") ? 1 : 0);

  text += "\n/* Initialisers for arrays. The offsets are applied inside. NAN stands for none. */\n";
  for (const std::string kind : {"OBSERVATION", "ACTION"}) {
    const bool acts = kind == "ACTION";
    const auto list = [&](const char* name, auto print) {
      define(kind + name, "{" + listed(acts ? nameplate.actions : nameplate.inputs, print) + "}");
    };
    list("_NAMES", [](const Signal& s) { return c_string(s.name); });
    list("_UNITS", [](const Signal& s) { return c_string(s.unit); });
    list("_OFFSETS", [](const Signal& s) { return c_number(s.offset); });
    list("_MIN", [](const Signal& s) { return c_number(s.min); });
    list("_MAX", [](const Signal& s) { return c_number(s.max); });
    if (acts) {
      list("_MAX_CHANGE", [](const Signal& s) { return c_number(s.max_change.value_or(NAN)); });
      list("_MIN_ON", [](const Signal& s) { return std::to_string(s.min_on); });
      list("_MIN_OFF", [](const Signal& s) { return std::to_string(s.min_off); });
      list("_SAFE", [](const Signal& s) { return c_number(s.safe.value_or(NAN)); });
    } else {
      list("_VALID_MIN", [](const Signal& s) { return c_number(s.valid ? s.valid->first : NAN); });
      list("_VALID_MAX", [](const Signal& s) { return c_number(s.valid ? s.valid->second : NAN); });
    }
  }
  text += "\n/* The alarms. */\n";
  for (const auto& [name, bit] : kAlarmNames) define(name, +bit);
  return text;
}

}  // namespace

std::string c_header(const Controller& controller, const std::string& name) {
  require_portable(controller);
  require_identifier(name);
  const Nameplate& nameplate = controller.nameplate;
  std::string capitals = name;
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
  std::vector<std::string> functions = {"step", "observe", "status"};
  if (controller.graph.defines("in_data")) functions.emplace_back("in_data");
  const std::string code = c_functions(controller.graph, functions, name);
  // Two controllers of one name then clash when they are compiled, and neither is silently left
  // out.
  const std::string guard = fmt::format("{}_POLICY_{:016X}_H", capitals, fingerprint(code));
  return filled(kTemplate,
                {{"name", name},
                 {"NAME", capitals},
                 {"guard", guard},
                 {"defines", defines(controller, capitals)},
                 {"real", nameplate.needs_float64() ? "double" : "float"},
                 {"offsets", offsets_of(nameplate.inputs) + ", " + offsets_of(nameplate.actions)},
                 {"graph", code}});
}

}  // namespace inlier::exports
