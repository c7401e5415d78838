#pragma once

#include <optional>
#include <span>
#include <vector>

#include "inlier/core/actuator.hpp"
#include "inlier/core/agent.hpp"
#include "inlier/core/features.hpp"

namespace inlier {

/// A plant's actions as a learner of discrete choices sees them, and the features that it needs.
///
/// An *option* is one band for each discrete action of a *group*. A group holds as many actions as
/// have few combinations, which is usually all. An *amount*, in [-1, 1], is a continuous action or
/// the place within a band that has width.
class Choices {
 public:
  /// Options [first, first + count).
  struct Group {
    int first = 0;
    int count = 1;
  };

  explicit Choices(const Problem& problem);

  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  [[nodiscard]] int options() const { return static_cast<int>(levels_.rows()); }
  [[nodiscard]] int amounts() const { return static_cast<int>(amounts_.size()); }
  [[nodiscard]] int window() const { return window_; }
  [[nodiscard]] int features() const { return usual_.size() + static_cast<int>(conflicts_.rows()); }

  /// The usual features; then, for each action with a rest time, whether it must stay on, whether
  /// it must stay off, and how much of that time it has run.
  void encode(const History& history, Rows out);
  /// Whether a rest time rules an option out, given those features.
  [[nodiscard]] bool forbids(std::span<const float> features, int option) const;

  /// `choice` holds the amounts, and then each group's option. command: [m], in the log's units.
  void to_plant(std::span<const float> choice, std::span<float> command) const;
  /// The choice that is nearest to a command. An amount that it does not use is not a number.
  void from_plant(std::span<const float> command, std::span<float> choice) const;

  /// encode(), from a window to [1, features()].
  [[nodiscard]] graph::Value describe_features(graph::Value rows) const;
  /// The command, [1, m], of each group's first allowed option with the highest score.
  [[nodiscard]] graph::Value describe_best(graph::Value features, graph::Value scores,
                                           std::optional<graph::Value> amounts) const;

 private:
  struct Amount {
    int action;
    float centre;
    float reach;
  };
  struct Switch {
    int action;
    Actuator actuator;
    int group = 0;
    int stride = 1;  // Options from one of its bands to the next.

    [[nodiscard]] int band_in(const Group& own, int option) const {
      return (option - own.first) / stride % actuator.bands();
    }
  };

  void list_options(int actions);

  int state_size_;
  Features usual_;
  int window_;
  std::vector<Amount> amounts_;
  std::vector<Switch> switches_;
  std::vector<Group> groups_;
  Matrix levels_;     // [options, m]: the level that each gives to an action of its group.
  Matrix varies_;     // [options, m]: 1 where it gives the amount instead.
  Matrix conflicts_;  // [features of rest times, options]: 1 where the feature forbids it.
};

}  // namespace inlier
