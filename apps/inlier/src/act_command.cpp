#include <fmt/ranges.h>

#include <iostream>

#include "commands.hpp"
#include "inlier/pipeline/finished_run.hpp"
#include "reading_lines.hpp"

namespace inlier::cli {
namespace {

std::string described(int alarms, const RunningController& running) {
  if (alarms == 0) return "all is well again, and the policy acts";
  const Spec& spec = running.controller().spec;
  std::vector<std::string> parts;
  for (int j = 0; j < spec.state_size(); ++j) {
    const auto fault = static_cast<int>(running.faults()[j]);
    if (fault == 0) continue;
    const char* how = (fault & kStuck) != 0         ? "stuck"
                      : (fault & kImplausible) != 0 ? "implausible"
                                                    : "missing";
    parts.push_back(fmt::format("a reading is {} ({})", how, spec.column(j).name));
  }
  if ((alarms & kOutside) != 0) parts.emplace_back("the state is outside the data");
  if ((alarms & kPolicyFault) != 0) parts.emplace_back("the policy's answer is not a number");
  if ((alarms & kOutOfRange) != 0) {
    std::vector<std::string> ranges;
    ranges.reserve(spec.setpoints.size());
    for (const Variable& setpoint : spec.setpoints)
      ranges.push_back(fmt::format("{} is held to {:.6g} to {:.6g}", setpoint.name, setpoint.low,
                                   setpoint.high));
    parts.push_back(fmt::format("a set-point is out of range ({})", fmt::join(ranges, ", ")));
  }
  return fmt::format("{}; the {} acts", fmt::join(parts, ", and "),
                     (alarms & kFallback) != 0 ? "fallback" : "policy still");
}

void print_answer(std::span<const double> action, const Nameplate& nameplate, bool in_data) {
  fmt::memory_buffer line;
  for (std::size_t j = 0; j < action.size(); ++j) {
    // The shortest digits that read back as the same value.
    if (nameplate.actions[j].offset == 0) {
      fmt::format_to(fmt::appender(line), "{},", static_cast<float>(action[j]));
    } else {
      fmt::format_to(fmt::appender(line), "{},", action[j]);
    }
  }
  fmt::println("{}{:d}", std::string_view(line.data(), line.size()), in_data);
  std::fflush(stdout);
}

}  // namespace

int act_command(const ActArguments& arguments, const Registry& registry) {
  const ReplayArguments& replay = arguments.replay;
  RunningController running(load_controller(replay.folder));
  const Nameplate& nameplate = running.controller().nameplate;
  if (!arguments.force) require_deployable(running.controller(), replay.folder);
  RunningController::State state =
      replay.logs.empty() ? running.fresh_state()
                          : hand_over(running, load_run_config(replay.folder, registry),
                                      {replay.logs, replay.join});

  ReadingLines lines(nameplate.inputs);
  std::vector<double> readings(nameplate.inputs.size());
  std::vector<double> action(nameplate.actions.size());
  std::vector<float> faults(readings.size());
  std::int64_t number = 0;
  int alarms = 0;
  auto last = ReadingLines::Line::readings;
  for (std::string line; std::getline(std::cin, line);) {
    ++number;
    const ReadingLines::Line kind = lines.read(line, readings);
    if (kind == ReadingLines::Line::header) continue;
    if (std::exchange(last, kind) != kind && kind == ReadingLines::Line::wrong_count) {
      fmt::println(stderr, "line {}: expected {} values ({}), so every reading counts as missing.",
                   number, lines.header().size(), fmt::join(lines.header(), ", "));
    }
    const int before = std::exchange(alarms, running.step(state, readings, action));
    if (alarms != before || !std::ranges::equal(faults, running.faults())) {
      fmt::println(stderr, "line {}: {}.", number, described(alarms, running));
      std::ranges::copy(running.faults(), faults.begin());
    }
    print_answer(action, nameplate, (alarms & (kMissing | kOutside)) == 0);
  }
  return 0;
}

}  // namespace inlier::cli
