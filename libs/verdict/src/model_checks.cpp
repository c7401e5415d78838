#include "inlier/verdict/model_checks.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inlier/world_model/forecast.hpp"

namespace inlier {
namespace {

using Response = ModelReport::Response;

constexpr int kMostInputs = 12;
constexpr int kStarts = 3;
constexpr int kLongestResponse = 2048;
constexpr double kMostMultiplications = 5e10;
constexpr double kWithin = 0.05;
// An answer to a step of one deviation, in the observation's deviations.
constexpr double kHardlyMoves = 0.02;

std::vector<int> stepped_inputs(const Spec& spec) {
  std::vector<int> inputs;
  for (int j = spec.state_size(); j < spec.width(); ++j) inputs.push_back(j);
  for (int j = spec.observation_size(); j < spec.state_size(); ++j) inputs.push_back(j);
  inputs.resize(std::min<std::size_t>(inputs.size(), kMostInputs));
  return inputs;
}

// The size of a step from `value` towards the middle of the logs.
float step_from(const Variable& input, float value) {
  return static_cast<float>(std::copysign(input.deviation, input.mean - value));
}

// `path` moves by `peak` at most within the first rows, where a dead time must end. The line
// through 5% and 10% of that is followed back to 0.
int dead_time_of(std::span<const double> path, int window) {
  const auto early = path.first(std::min<std::size_t>(path.size(), 4 * window + 1));
  const auto size = [](double value) { return std::abs(value); };
  const double peak = size(std::ranges::max(early, {}, size));
  const auto reaches = [&](double share) {
    const auto at = std::ranges::find_if(early, [&](double v) { return size(v) >= share * peak; });
    return static_cast<int>(at - early.begin());
  };
  return std::clamp(2 * reaches(kWithin) - reaches(2 * kWithin) - 1, 0, window - 1);
}

void measure(Response& response, const Spec& spec, int window) {
  const std::vector<double>& path = response.path;
  const auto moves = [&](double value) {
    return std::abs(value) * spec.column(response.input).deviation >
           kHardlyMoves * spec.observations[response.observation].deviation;
  };
  if (std::ranges::none_of(path, moves)) return;
  response.dead_time = dead_time_of(path, window);
  const auto is_away = [&](double value) {
    return !(std::abs(value - path.back()) <= kWithin * std::abs(path.back()));
  };
  const auto settled = path.rend() - std::find_if(path.rbegin(), path.rend(), is_away);
  if (2 * settled > std::ssize(path)) return;
  response.gain = path.back();
  response.settling_time = static_cast<int>(settled);
}

double correlation(std::span<const double> a, std::span<const double> b) {
  double products = 0;
  double a_squares = 0;
  double b_squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    products += a[i] * b[i];
    a_squares += a[i] * a[i];
    b_squares += b[i] * b[i];
  }
  return a_squares > 0 && b_squares > 0 ? products / std::sqrt(a_squares * b_squares) : 0;
}

// Of `now` with `earlier`, `lag` rows before. Both have a value for each of `rows`.
double lagged_correlation(const Vector& now, const Vector& earlier,
                          std::span<const std::int64_t> rows, int lag) {
  std::vector<double> a;
  std::vector<double> b;
  for (int i = lag; i < std::ssize(rows); ++i) {
    if (rows[i] - rows[i - lag] != lag) continue;
    a.push_back(now[i]);
    b.push_back(earlier[i - lag]);
  }
  return correlation(a, b);
}

}  // namespace

std::vector<Response> input_responses(const Dynamics& model, const Dataset& data,
                                      const Part& part) {
  const Spec& spec = data.spec;
  const int n = spec.observation_size();
  const int window = model.window();
  const std::vector<int> inputs = stepped_inputs(spec);
  const std::vector<std::int64_t> starts = thinned(Anchors(part, window, 1), kStarts);
  // Each start has a lane with no step, and then one for each input.
  const auto group = static_cast<int>(inputs.size()) + 1;
  const int lanes = group * static_cast<int>(starts.size());
  const auto steps = static_cast<int>(
      std::clamp(kMostMultiplications / (lanes * static_cast<double>(model.cost() + 1)), 256.0,
                 1.0 * kLongestResponse));
  History history(spec, lanes, window);
  Matrix held(lanes, spec.width());
  std::vector<float> sizes(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    Matrix rows = data.rows.middleRows(starts[lane / group] - window + 1, window);
    if (lane % group > 0) {
      const int input = inputs[lane % group - 1];
      sizes[lane] = step_from(spec.column(input), rows(window - 1, input));
      rows(window - 1, input) += sizes[lane];
    }
    history.start(lane, rows, window);
    held.row(lane) = rows.row(window - 1);
  }

  std::vector<Response> responses;
  for (const int input : inputs) {
    for (int j = 0; j < n; ++j) responses.push_back({input, j, std::vector<double>(steps + 1)});
  }
  for (int step = 1; step <= steps; ++step) {
    model.predict(history, 0, held.leftCols(n));
    history.push(held.leftCols(spec.state_size()));
    for (int lane = 0; lane < lanes; ++lane) {
      for (int j = 0; lane % group > 0 && j < n; ++j) {
        responses[(lane % group - 1) * n + j].path[step] +=
            difference(spec.observations[j], held(lane, j), held(lane - lane % group, j)) /
            sizes[lane] / static_cast<double>(starts.size());
      }
    }
  }
  for (Response& response : responses) measure(response, spec, window);
  return responses;
}

int longest_dead_time(std::span<const Response> responses, const Spec& spec) {
  int longest = 0;
  for (int action = spec.state_size(); action < spec.width(); ++action) {
    std::optional<int> shortest;
    for (const Response& response : responses) {
      if (response.input != action || !response.dead_time) continue;
      shortest = std::min(shortest.value_or(*response.dead_time), *response.dead_time);
    }
    longest = std::max(longest, shortest.value_or(0));
  }
  return longest;
}

int longest_settling_time(std::span<const Response> responses, const Spec& spec) {
  int longest = 0;
  for (const Response& response : responses) {
    if (response.input >= spec.state_size())
      longest = std::max(longest, response.settling_time.value_or(0));
  }
  return longest;
}

void test_residuals(const Dynamics& model, const Dataset& data, const Part& part,
                    ModelReport& report) {
  constexpr std::size_t kMostRows = 2000;
  constexpr int kLags = 25;
  const Spec& spec = data.spec;
  std::vector<std::int64_t> rows = anchors(part, std::max(model.window(), 2), 1);
  if (std::ssize(rows) < 2 * kLags) return;
  rows.resize(std::min(rows.size(), kMostRows));
  const Matrix errors = noise_of(model, data, rows);
  report.chance_correlation = 1.96 / std::sqrt(rows.size());
  Vector moves(rows.size());
  for (int j = 0; j < spec.observation_size(); ++j) {
    const Vector own = errors.col(j);
    ModelReport::Residuals result{.input = spec.state_size()};
    for (int lag = 1; lag <= kLags; ++lag)
      result.with_own_past.push_back(lagged_correlation(own, own, rows, lag));
    for (const int input : stepped_inputs(spec)) {
      for (int i = 0; i < moves.size(); ++i)
        moves[i] = data.rows(rows[i], input) - data.rows(rows[i] - 1, input);
      for (int lag = 0; lag < kLags; ++lag) {
        const double value = lagged_correlation(own, moves, rows, lag);
        if (std::abs(value) <= std::abs(result.with_input)) continue;
        result.with_input = value;
        result.input = input;
        result.lag = lag;
      }
    }
    report.residuals.push_back(std::move(result));
  }
}

void read_families(const Json& families, ModelReport& report) {
  // JSON has no infinity, so the error of a model that diverged is null.
  const auto numbers = [](const Json& list) {
    std::vector<double> values;
    for (const Json& value : list) values.push_back(value.is_null() ? NAN : value.get<double>());
    return values;
  };
  report.family_steps = families.at("steps");
  for (const auto& [name, errors] : families.at("errors").items()) {
    report.families.push_back({name, errors.at("window"), families.at("chosen") == name,
                               numbers(errors.at("free_run")), numbers(errors.at("one_step"))});
  }
}

Json json_of(const ModelReport& report, const Spec& spec) {
  Json result = Json::object();
  for (const auto& [steps, share] : report.coverage)
    result["band_coverage"][std::to_string(steps)] = share;
  for (const Response& response : report.responses) {
    if (!response.dead_time) continue;
    Json& one = result["responses"][spec.column(response.input).name]
                      [spec.observations[response.observation].name];
    one["dead_time"] = *response.dead_time;
    if (response.gain) one["gain"] = *response.gain;
    if (response.settling_time) one["settling_time"] = *response.settling_time;
  }
  return result;
}

}  // namespace inlier
