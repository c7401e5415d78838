#pragma once

#include "inlier/core/world_model.hpp"
#include "inlier/world_model/ensemble_trainer.hpp"
#include "inlier/world_model/narx_model.hpp"
#include "inlier/world_model/network_model.hpp"

namespace inlier {

/// Among a kind's files(), where it compared families. It goes into the summary, not the folder:
/// {"steps", "chosen", "errors": {FAMILY: {"window", "free_run": [n], "one_step": [n]}}}
inline constexpr const char* kFamiliesFile = "families.json";

/// Keeps the LSTM ensemble, exactly as its own kind would fit it, unless another family is clearly
/// better in held-out free runs.
class AutoFamily final : public WorldModel {
 public:
  using Options = EnsembleTrainer::Options;

  AutoFamily(Options options, const ModelContext& context)
      : options_(std::move(options)), hardware_(context.hardware) {}

  void fit(const Dataset& data, const Split& split, Rng rng, const Train& train) override;
  [[nodiscard]] Members members() const override;
  [[nodiscard]] Members variants() const override;
  [[nodiscard]] const Matrix& noise() const override;
  [[nodiscard]] int least_window() const override { return options_.window.value_or(1); }
  [[nodiscard]] Json choices() const override;
  [[nodiscard]] std::map<std::string, std::string> files() const override;
  void checkpoint(Checkpoint& keep) override;

 private:
  template <class Visit>
  std::invoke_result_t<Visit, const Ensemble&> with_winner(Visit visit) const {
    if (!narx_.members.empty()) return visit(narx_);
    return network_.members.empty() ? visit(lstm_) : visit(network_);
  }

  Options options_;
  Hardware hardware_;
  Ensemble lstm_;
  NetworkEnsemble network_;
  NarxEnsemble narx_;
  std::string choices_ = "{}";
  std::string families_;
};

}  // namespace inlier
