#pragma once

#include "inlier/core/world_model.hpp"
#include "inlier/world_model/network_trainer.hpp"

namespace inlier {

/// A NetworkEnsemble as a kind of world model.
class NetworkFamily final : public WorldModel {
 public:
  using Options = NetworkTrainer::Options;

  NetworkFamily(const Options& options, const ModelContext& context)
      : options_(options), threads_(context.hardware.threads) {}

  void fit(const Dataset& data, const Split& split, Rng rng, const Train& train) override;
  [[nodiscard]] Members members() const override {
    return {ensemble_.members.begin(), ensemble_.members.end()};
  }
  [[nodiscard]] const Matrix& noise() const override { return ensemble_.residuals; }
  [[nodiscard]] int least_window() const override { return options_.window.value_or(1); }
  [[nodiscard]] Json choices() const override;
  [[nodiscard]] std::map<std::string, std::string> files() const override {
    return ensemble_.files();
  }
  void checkpoint(Checkpoint& keep) override { keep("network", ensemble_); }

 private:
  Options options_;
  int threads_;
  NetworkEnsemble ensemble_;
  std::string choices_ = "{}";
};

}  // namespace inlier
