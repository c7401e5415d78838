#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <optional>
#include <sstream>

#include "commands.hpp"
#include "inlier/nn/deployed.hpp"
#include "inlier/pipeline/finished_run.hpp"

namespace inlier::cli {
namespace {

// Cells between semicolons, or else commas, or else runs of white space.
std::vector<std::string> cells_of(const std::string& line) {
  const char separator = line.find(';') != std::string::npos ? ';' : ',';
  std::vector<std::string> cells;
  std::istringstream stream(line + separator);
  if (line.find(separator) == std::string::npos) {
    stream.str(line);
    for (std::string cell; stream >> cell;) cells.push_back(cell);
    return cells;
  }
  for (std::string cell; std::getline(stream, cell, separator);) {
    std::ranges::replace(cell, ',', '.');
    cell.erase(0, cell.find_first_not_of(" \t\r"));
    cell.erase(cell.find_last_not_of(" \t\r") + 1);
    cells.push_back(cell);
  }
  return cells;
}

// An empty cell, or a word such as "Bad", is a missing reading.
float reading(const std::string& cell) {
  char* end = nullptr;
  const float value = std::strtof(cell.c_str(), &end);
  return cell.empty() || *end != '\0' ? NAN : value;
}

std::string described(int alarms, const Spec& spec) {
  if (alarms == 0) return "all is well again, and the policy acts";
  std::vector<std::string> parts;
  if ((alarms & nn::kMissing) != 0) parts.emplace_back("a reading is missing");
  if ((alarms & nn::kOutside) != 0) parts.emplace_back("the state is outside the data");
  if ((alarms & nn::kOutOfRange) != 0) {
    std::vector<std::string> ranges;
    ranges.reserve(spec.setpoints.size());
    for (const Variable& setpoint : spec.setpoints)
      ranges.push_back(fmt::format("{} is held to {:.6g} to {:.6g}", setpoint.name, setpoint.low,
                                   setpoint.high));
    parts.push_back(fmt::format("a set-point is out of range ({})", fmt::join(ranges, ", ")));
  }
  return fmt::format("{}; the {} acts", fmt::join(parts, ", and "),
                     (alarms & nn::kFallback) != 0 ? "fallback" : "policy still");
}

}  // namespace

int act_command(const ReplayArguments& arguments, const Registry& registry) {
  const std::unique_ptr<nn::ScriptPolicy> policy = load_run_policy(arguments.folder);
  if (!arguments.logs.empty()) {
    const Config config = load_run_config(arguments.folder, registry);
    hand_over(*policy, config, read_new_logs(config, {arguments.logs, arguments.join}).data);
  }
  std::vector<std::string> names = policy->spec().names();
  names.resize(policy->spec().state_size());
  // A first line that names every input is a header, and says where each one is.
  std::vector<std::string> header = names;
  Matrix state(1, names.size());

  std::int64_t number = 0;
  bool first = true;
  int alarms = 0;
  for (std::string line; std::getline(std::cin, line);) {
    ++number;
    const std::vector<std::string> cells = cells_of(line);
    if (cells.empty()) continue;
    const auto is_named = [&](const std::string& name) {
      return std::ranges::count(cells, name) > 0;
    };
    if (std::exchange(first, false) && std::ranges::all_of(names, is_named)) {
      header = cells;
      continue;
    }
    if (cells.size() != header.size()) {
      throw InputError("standard input, line {}: expected {} values ({}), but found {}.", number,
                       header.size(), fmt::join(header, ", "), cells.size());
    }
    for (int j = 0; j < state.cols(); ++j) {
      state(0, j) = reading(cells[std::ranges::find(header, names[j]) - header.begin()]);
    }
    const Matrix action = policy->forward(state);
    const int before = std::exchange(alarms, policy->status(state).front());
    if (alarms != before)
      fmt::println(stderr, "line {}: {}.", number, described(alarms, policy->spec()));
    const bool in_data = (alarms & (nn::kMissing | nn::kOutside)) == 0;
    fmt::println("{},{:d}", fmt::join(row_span(action, 0), ","), in_data);
    std::fflush(stdout);
  }
  return 0;
}

}  // namespace inlier::cli
