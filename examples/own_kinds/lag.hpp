#pragma once

#include <inlier/core/keys.hpp>
#include <inlier/core/world_model.hpp>
#include <inlier/world_model/folds.hpp>
#include <inlier/world_model/forecast.hpp>

/// Least squares on a few lags, with one member for each fold of the logs.
class Lag final : public inlier::WorldModel {
 public:
  struct Options {
    static constexpr inlier::Traits kTraits{.has_slopes = true};
    int window = 2;
    void keys(inlier::Keys& key) {
      key("window", window, "Rows of history").at_least(1).at_most(64);
    }
  };

  Lag(Options options, const inlier::ModelContext& context)
      : window_(options.window), spec_(context.spec) {}

  void fit(const inlier::Dataset& data, const inlier::Split& split, inlier::Rng /*rng*/,
           const Train& /*train*/) override {
    spec_ = data.spec;
    const inlier::Part rows = joined(split.training, split.validation);
    const std::vector<inlier::Fold> folds = make_folds(data, rows, kMembers, window_, window_);
    members_.clear();
    for (const inlier::Fold& fold : folds)
      members_.push_back(std::make_shared<inlier::LinearModel>(fold.linear));
    noise_ = noise_of(folds.front().linear, data, folds.front().held_out);
  }

  [[nodiscard]] Members members() const override { return {members_.begin(), members_.end()}; }
  [[nodiscard]] const inlier::Matrix& noise() const override { return noise_; }
  [[nodiscard]] int least_window() const override { return window_; }

  void checkpoint(inlier::Checkpoint& keep) override {
    keep("spec", spec_);
    keep("noise", noise_);
    members_.resize(kMembers);
    for (int k = 0; k < kMembers; ++k) {
      if (keep.restoring()) members_[k] = std::make_shared<inlier::LinearModel>(spec_, window_);
      keep("member" + std::to_string(k), *members_[k]);
    }
  }

 private:
  static constexpr int kMembers = 5;

  int window_;
  inlier::Spec spec_;
  std::vector<std::shared_ptr<inlier::LinearModel>> members_;
  inlier::Matrix noise_;
};
