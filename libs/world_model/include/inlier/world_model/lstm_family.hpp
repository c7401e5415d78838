#pragma once

#include "inlier/core/world_model.hpp"
#include "inlier/world_model/ensemble_trainer.hpp"

namespace inlier {

/// An Ensemble as a kind of world model.
class LstmFamily final : public WorldModel {
 public:
  using Options = EnsembleTrainer::Options;

  LstmFamily(Options options, const ModelContext& context)
      : options_(std::move(options)), hardware_(context.hardware) {}

  void fit(const Dataset& data, const Split& split, Rng rng, const Train& train) override;
  [[nodiscard]] Members members() const override {
    return {ensemble_.members.begin(), ensemble_.members.end()};
  }
  [[nodiscard]] Members variants() const override {
    return {ensemble_.smoothed.begin(), ensemble_.smoothed.end()};
  }
  [[nodiscard]] const Matrix& noise() const override { return ensemble_.residuals; }
  [[nodiscard]] int least_window() const override { return options_.window.value_or(1); }
  [[nodiscard]] Json choices() const override;
  [[nodiscard]] std::map<std::string, std::string> files() const override {
    return ensemble_.files();
  }
  void checkpoint(Checkpoint& keep) override { keep("ensemble", ensemble_); }

 private:
  Options options_;
  Hardware hardware_;
  Ensemble ensemble_;
  std::string choices_ = "{}";
};

}  // namespace inlier
