#pragma once

#include "inlier/core/keys.hpp"
#include "inlier/core/world_model.hpp"
#include "inlier/world_model/narx_model.hpp"

namespace inlier {

/// The best NarxEnsemble of a NarxSearch, as a kind of world model.
class NarxFamily final : public WorldModel {
 public:
  struct Options {
    static constexpr Traits kTraits{.has_slopes = true};
    int members = 5;
    bool nonlinear = true;
    void keys(Keys& key);
  };

  NarxFamily(const Options& options, const ModelContext& context)
      : options_(options), threads_(context.hardware.threads) {}

  void fit(const Dataset& data, const Split& split, Rng rng, const Train& train) override;
  [[nodiscard]] Members members() const override { return ensemble_.shared_members(); }
  [[nodiscard]] const Matrix& noise() const override { return ensemble_.residuals; }
  [[nodiscard]] std::map<std::string, std::string> files() const override {
    return ensemble_.files();
  }
  void checkpoint(Checkpoint& keep) override { keep("narx", ensemble_); }

 private:
  Options options_;
  int threads_;
  NarxEnsemble ensemble_;
};

}  // namespace inlier
