// Microseconds for one action from an exported policy.h, each timed alone, the clock's cost
// included.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "policy.h"

int main() {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times(200'000);
  inlier_state state;
  inlier_reset(&state);
  float observation[INLIER_OBSERVATIONS] = {};
  float action[INLIER_ACTIONS];
  for (double& time : times) {
    const auto start = Clock::now();
    inlier_step(&state, observation, action);
    observation[0] += 0.01F * action[0];
    time = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  std::printf("{\"median\": %f, \"tail\": %f, \"last\": %f}\n", times[times.size() / 2],
              times[times.size() * 999 / 1000], observation[0]);
}
