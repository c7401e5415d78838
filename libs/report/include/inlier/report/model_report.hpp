#pragma once

#include <optional>
#include <string>
#include <vector>

namespace inlier {

/// What a page says of the world model itself. Values are in the log's units, and times in steps.
struct ModelReport {
  struct Family {
    std::string name;
    int window = 0;
    bool chosen = false;
    std::vector<double> free_run;  ///< [n] root mean square errors, cross-validated.
    std::vector<double> one_step;
  };
  /// The share of held-out values that lie within the 90% band.
  struct Coverage {
    int steps = 0;
    double share = 0;
  };
  /// An observation's answer to a step of an input, for each unit of that step.
  struct Response {
    int input = 0;  ///< A column of the logs.
    int observation = 0;
    std::vector<double> path;  ///< From 0, at the row of the step.
    /// All three are absent where it hardly moves; gain and settling where it does not settle.
    std::optional<double> gain;
    std::optional<int> dead_time;
    std::optional<int> settling_time;
  };
  /// Correlations of an observation's held-out one-step errors, which a perfect model leaves at 0.
  struct Residuals {
    std::vector<double> with_own_past;  ///< By lag, from 1.
    /// The strongest with an earlier move of an input.
    double with_input = 0;
    int input = 0;
    int lag = 0;
  };

  std::vector<Family> families;
  int family_steps = 0;  ///< Of their longest free run.
  std::vector<Coverage> coverage;
  std::vector<Response> responses;   ///< By input, then by observation.
  std::vector<Residuals> residuals;  ///< [n], or empty.
  double chance_correlation = 0;     ///< Which 95% of those of white noise stay under.
};

}  // namespace inlier
