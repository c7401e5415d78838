#pragma once

#include <optional>
#include <vector>

#include "inlier/report/sign_off.hpp"
#include "inlier/verdict/gain.hpp"

namespace inlier {

/// A policy that a run could export.
struct Candidate {
  double trust = 0;
  graph::Graph policy;
  Gain gain;             ///< Over the logged controller, from validation starts.
  double penalty = 0;    ///< What is set against that gain, a step.
  double departure = 0;  ///< From the clone's actions at logged rows, as a share of their range.
};

/// The candidates of a run, from the clone up, and which one it exports.
struct Candidates {
  /// The one nearest to `trust`, or else the boldest that pessimistic evidence supports.
  void choose(std::optional<double> trust);
  [[nodiscard]] const Candidate& chosen() const { return all[index]; }

  /// Says so where a bolder one promises clearly more.
  void judge(Verdict& verdict) const;
  [[nodiscard]] Json json() const;
  [[nodiscard]] std::vector<SignOff::Candidate> rows() const;

  std::vector<Candidate> all;
  std::size_t index = 0;
  /// Set where the doubt is known to be incomplete. A bolder rung must then gain more than it.
  bool wary = false;
  /// Set for a fixed controller's logs, which say nothing of the plant beyond them.
  bool confounded = false;
};

}  // namespace inlier
