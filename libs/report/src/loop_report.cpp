#include "inlier/report/loop_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace inlier::report {
namespace {

using Pointer = Json::json_pointer;

// In plain characters, to be typed in.
std::string cell(const Json& value) {
  if (value.is_string()) return value;
  return value.is_number() ? fmt::format("{:.4g}", value.get<double>()) : "-";
}

CaptionedTable side_by_side(const Json& compared) {
  CaptionedTable result{
      fmt::format("Side by side, over {} steps once each has settled, in models that none of them "
                  "was tuned in. Errors and moves are means of their size, a step.",
                  compared["steps"].dump()),
      {.header = {"Controller", "Return"}}};
  const Json& first = compared["controllers"].front();
  for (const auto& error : first["errors"].items())
    result.table.header.push_back("Error of " + error.key());
  for (const auto& moves : first["moves"].items())
    result.table.header.push_back("Moves of " + moves.key());
  for (const Json& controller : compared["controllers"]) {
    auto& row = result.table.rows.emplace_back();
    row = {cell(controller["name"]), cell(controller["return"])};
    for (const char* group : {"errors", "moves"}) {
      for (const Json& value : controller[group]) row.push_back(cell(value));
    }
  }
  return result;
}

CaptionedTable settings(const std::string& action, const Json& today, const Json& retuned) {
  CaptionedTable result{fmt::format("{}: {}.", action, cell(retuned["text"])),
                        {.header = {"Setting", "Today", "Retuned", "Unit"}}};
  const auto add = [&](const std::string& label, const std::string& path, const Json& unit) {
    const Json before = today.value(Pointer(path), Json());
    const Json after = retuned.value(Pointer(path), Json());
    if (!before.is_null() || !after.is_null())
      result.table.rows.push_back(
          {label, cell(before), cell(after), unit.is_null() ? "" : cell(unit)});
  };
  const Json& units = retuned["units"];
  add("Controlled variable", "/on", {});
  add("Set-point", "/setpoint", {});
  add("Held at", "/held_at", {});
  add("Standard form: gain Kc", "/standard/gain", units["kp"]);
  add("Standard form: reset time Ti", "/standard/reset_time", units["time"]);
  add("Standard form: derivative time Td", "/standard/derivative_time", units["time"]);
  add("Parallel form: Kp", "/parallel/kp", units["kp"]);
  add("Parallel form: Ki", "/parallel/ki", units["ki"]);
  add("Parallel form: Kd", "/parallel/kd", units["kd"]);
  add("Derivative filter", "/derivative_filter", units["time"]);
  add("Set-point weight", "/setpoint_weight", {});
  Json paths = today.value("feed_forward", Json::object());
  paths.update(retuned.value("feed_forward", Json::object()));
  for (const auto& [name, path] : paths.items()) {
    add(fmt::format("Feed-forward from {}: gain", name), "/feed_forward/" + name + "/gain",
        path["unit"]);
    for (const char* time : {"lead", "lag"}) {
      add(fmt::format("Feed-forward from {}: {}", name, time),
          fmt::format("/feed_forward/{}/{}", name, time), units["time"]);
    }
  }
  add("Peak sensitivity Ms", "/margins/peak_sensitivity", {});
  add("Gain margin", "/margins/gain", "times");
  add("Phase margin", "/margins/phase", "degrees");
  add("Delay margin", "/margins/delay", units["time"]);
  return result;
}

}  // namespace

std::vector<CaptionedTable> loop_tables(const Json& loops) {
  std::vector<CaptionedTable> tables;
  if (loops.contains("side_by_side")) tables.push_back(side_by_side(loops["side_by_side"]));
  if (!loops.contains("retuned")) return tables;
  const Json today = loops.value("today", Json::object());
  for (const auto& [action, retuned] : loops["retuned"].items())
    tables.push_back(settings(action, today.value(action, Json::object()), retuned));
  return tables;
}

}  // namespace inlier::report
