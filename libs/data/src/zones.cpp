#include "zones.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <set>

#include "inlier/core/error.hpp"
#include "text.hpp"
#include "times.hpp"

namespace inlier::data {
namespace {

namespace chrono = std::chrono;
using Offsets = std::map<std::string, double>;  // Seconds east of UTC, by name in lower case.

// Zones have had today's names since about 2000, and a bare clock lies in 1970.
constexpr double kYear2000 = 946'684'800;
constexpr double kYear2100 = 4'102'444'800;

chrono::seconds whole_seconds(double time) {
  return chrono::seconds(static_cast<std::int64_t>(std::clamp(time, -kYear2100, kYear2100)));
}

std::optional<double> fixed_offset(const std::string& zone) {
  const std::optional<Stamp> midnight = parse_stamp("00:00 " + zone);
  return midnight && midnight->utc ? std::optional(-midnight->seconds) : std::nullopt;
}

// A logger may keep its winter name all year, so the names of all seasons count.
Offsets names_in(const chrono::time_zone& zone, double time) {
  Offsets offsets;
  for (const double days : {-120, 120, 0}) {
    const auto info = zone.get_info(chrono::sys_seconds(whole_seconds(time + days * kDay)));
    offsets[lower_case(info.abbrev)] = static_cast<double>(info.offset.count());
  }
  return offsets;
}

// What `names` mean in each zone that uses them all.
std::set<Offsets> meanings(const std::set<std::string>& names, double time,
                           std::span<const chrono::time_zone> zones) {
  std::set<Offsets> found;
  for (const chrono::time_zone& zone : zones) {
    Offsets offsets = names_in(zone, time);
    std::erase_if(offsets, [&](const auto& item) { return !names.contains(item.first); });
    if (offsets.size() == names.size()) found.insert(std::move(offsets));
  }
  return found;
}

}  // namespace

void require_zone(const std::string& zone) {
  if (fixed_offset(zone)) return;
  try {
    chrono::locate_zone(zone);
  } catch (const std::runtime_error&) {
    throw InputError(
        R"(data.zone: '{}' is not in the tz database. Write one like "Europe/Berlin" or "+08:00".)",
        shown(zone));
  }
}

std::string apply_zone_names(Column& times, const std::optional<std::string>& zone) {
  std::set<std::string> names;
  for (const ZoneRun& run : times.zones) names.insert(run.name);
  names.erase("");
  if (names.empty()) return {};
  const double first = times.values[times.zones.front().first_row];
  const double time = first > kYear2000 ? first : kYear2000;
  std::set<Offsets> found;
  if (zone && !fixed_offset(*zone)) found = meanings(names, time, {chrono::locate_zone(*zone), 1});
  if (found.empty()) found = meanings(names, time, chrono::get_tzdb().zones);
  const bool open = found.size() != 1;
  if (found.empty() || (open && zone)) return *names.begin();
  std::int64_t end = std::ssize(times.values);
  for (auto run = times.zones.rbegin(); run != times.zones.rend(); end = run++->first_row) {
    if (run->name.empty()) continue;
    const double offset = found.begin()->at(run->name);
    for (auto row = run->first_row; row < end; ++row) times.values[row] -= offset;
  }
  if (open) return *names.begin();
  times.basis = Basis::utc;
  return {};
}

void apply_zone(std::span<double> times, const std::string& zone) {
  if (const std::optional<double> offset = fixed_offset(zone)) {
    for (double& time : times) time -= *offset;
    return;
  }
  const chrono::time_zone& rules = *chrono::locate_zone(zone);
  chrono::local_info info{};
  double before = -HUGE_VAL;
  for (double& time : times) {
    if (std::isnan(time)) continue;
    // The rule found last holds, except within a day of a clock change.
    const chrono::sys_seconds roughly(whole_seconds(time));
    if (info.result != chrono::local_info::unique || roughly - chrono::days(1) < info.first.begin ||
        roughly + chrono::days(1) > info.first.end) {
      info = rules.get_info(chrono::local_seconds(whole_seconds(time)));
    }
    // An hour that occurs twice is the first, until the clock goes back.
    const auto first = static_cast<double>(info.first.offset.count());
    const bool again = info.result == chrono::local_info::ambiguous && time - first <= before;
    before = time -= again ? static_cast<double>(info.second.offset.count()) : first;
  }
}

void to_local(std::span<double> times, const std::string& zone) {
  if (const std::optional<double> offset = fixed_offset(zone)) {
    for (double& time : times) time += *offset;
    return;
  }
  const chrono::time_zone& rules = *chrono::locate_zone(zone);
  chrono::sys_info info{};
  for (double& time : times) {
    const chrono::sys_seconds instant(whole_seconds(time));
    if (instant < info.begin || instant >= info.end) info = rules.get_info(instant);
    time += static_cast<double>(info.offset.count());
  }
}

}  // namespace inlier::data
