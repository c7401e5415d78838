#pragma once

#include <string>
#include <vector>

#include "inlier/core/matrix.hpp"
#include "inlier/core/spec.hpp"
#include "inlier/report/page.hpp"

namespace inlier {

/// What a meeting needs in order to replace one controller by another. Rewards are means a step.
struct SignOff {
  static constexpr int kResponseSteps = 20;

  struct Interval {
    double mean = 0;
    double low = 0;
    double high = 0;
  };
  struct Candidate {
    double trust = 0;
    Interval gain;
    double departure = 0;  ///< From the clone's actions, as a share of their range.
    double outside = 0;    ///< The share of steps outside the data.
    bool chosen = false;
  };
  struct Comparison {
    std::string name;
    double before = 0;
    double after = 0;
  };
  /// The new controller where something has gone wrong.
  struct Upset {
    std::string name;
    double reward = 0;
    double travel = 0;         ///< The actions' mean move a step, as a share of their range.
    double beyond_limits = 0;  ///< As a share of steps.
  };

  std::string replaced;  ///< Such as "the logged controller".
  double interval = 0;   ///< Seconds a step, or 0.
  Interval gain;
  double baseline = 0;
  std::vector<Candidate> candidates;
  std::vector<Comparison> terms;   ///< Of the reward.
  std::vector<Comparison> travel;  ///< Of each action, in its own units.
  Matrix path_before;              ///< From one logged start: [steps + 1, width] each.
  Matrix path_after;
  /// [inputs, actions]: an action's move for a rise of 1 in an input, at once and later.
  Matrix first_responses;
  Matrix later_responses;
  std::vector<Upset> margins;  ///< The first is the plant as modelled.
  std::vector<Upset> failures;
  bool has_limits = false;

  /// Such as "about 2.0 a day better (1.6 to 2.3), or 31%".
  [[nodiscard]] std::string in_words() const;
};

namespace report {

void add_summary(Page& page, const SignOff& sign_off);
/// The candidates, the reward's terms, and both controllers on one stretch.
void add_comparison(Page& page, const SignOff& sign_off, const Spec& spec);
/// The responses, the margins and the failures.
void add_upsets(Page& page, const SignOff& sign_off, const Spec& spec);

}  // namespace report
}  // namespace inlier
