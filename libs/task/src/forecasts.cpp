#include "inlier/task/forecasts.hpp"

#include <algorithm>

namespace inlier {

Dataset with_forecasts(const Dataset& logs, const Spec& spec) {
  Dataset data{logs.spec, {}, logs.rewards, logs.episodes, logs.interval};
  data.spec.disturbances = spec.disturbances;
  data.spec.forecasts = spec.forecasts;
  const int first = logs.spec.state_size();
  data.rows.resize(logs.rows.rows(), data.spec.width());
  data.rows.leftCols(first) = logs.rows.leftCols(first);
  data.rows.rightCols(spec.action_size()) = logs.rows.rightCols(spec.action_size());
  for (const Episode& episode : logs.episodes) {
    for (std::int64_t row = episode.begin; row < episode.end; ++row) {
      float* out = &data.rows(row, first);
      for (int j = spec.observation_size(); j < spec.measured_size(); ++j) {
        for (int step = 1; step <= spec.column(j).ahead; ++step)
          *out++ = logs.rows(std::min(row + step, episode.end - 1), j);
      }
    }
  }
  return data;
}

int longest_forecast(const Spec& spec) {
  int longest = 0;
  for (const Variable& disturbance : spec.disturbances)
    longest = std::max(longest, disturbance.ahead);
  return longest;
}

}  // namespace inlier
