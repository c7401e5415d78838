#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "inlier/core/keys.hpp"
#include "inlier/core/world_model.hpp"

namespace inlier {

/// Loads a module with forward(observations[B, W, n], actions[B, W, m + d]), scripted or traced,
/// and tries it. `window` serves where the module has none. Each fault is an InputError that names
/// the cause. A TorchScript file is a program: load only those that you trust.
std::unique_ptr<Dynamics> load_dynamics(const std::filesystem::path& file, const Spec& spec,
                                        std::optional<int> window, const std::string& device);

/// A user's TorchScript module as a world model. Only its noise is fitted.
class ScriptModel final : public WorldModel {
 public:
  struct Options {
    std::optional<std::string> file;
    std::optional<int> window;
    void keys(Keys& key);
  };

  ScriptModel(const Options& options, const ModelContext& context);

  void fit(const Dataset& data, const Split& split, Rng rng, const Train& train) override;
  [[nodiscard]] Members members() const override { return {module_}; }
  [[nodiscard]] const Matrix& noise() const override { return residuals_; }
  [[nodiscard]] int least_window() const override { return module_->window(); }
  [[nodiscard]] std::optional<std::uint64_t> given() const override { return fingerprint(bytes_); }
  [[nodiscard]] Json choices() const override;
  [[nodiscard]] std::map<std::string, std::string> files() const override {
    return {{"dynamics.pt", bytes_}};
  }
  void checkpoint(Checkpoint& keep) override { keep("residuals", residuals_); }

 private:
  std::filesystem::path file_;
  std::shared_ptr<const Dynamics> module_;
  std::string bytes_;
  Matrix residuals_;
};

}  // namespace inlier
