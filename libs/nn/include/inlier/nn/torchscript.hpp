#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/agent.hpp"

// Reading and writing TorchScript, without LibTorch's headers.
namespace inlier::nn {

/// The bytes of a TorchScript file with the script's methods and tensors, and `window`. Its texts
/// become string attributes.
std::string compile(const Script& script, int window);

/// A policy.pt: what is scored is what ships.
class ScriptPolicy : public Policy {
 public:
  /// What the policy was made for.
  [[nodiscard]] virtual const Spec& spec() const = 0;

  /// Forgets the history of forward().
  virtual void reset() = 0;
  /// One step of the stateful `forward`. states: [B, n + d]. Returns [B, m].
  virtual Matrix forward(const Matrix& states) = 0;
  /// Adds a row to the history of forward(), with the actions that someone else applied.
  virtual void observe(const Matrix& states, const Matrix& actions) = 0;
  /// The Alarm bits of each state.
  virtual std::vector<int> status(const Matrix& states) = 0;
  /// Whether the logs cover each state; nothing for a policy that was learned on-line.
  virtual std::optional<std::vector<bool>> in_data(const Matrix& states) = 0;
};

/// `source` names the bytes in messages.
std::unique_ptr<ScriptPolicy> load_policy(const std::string& bytes, const std::string& source);

/// Loads a module with forward(observations[B, W, n], actions[B, W, m + d]), scripted or traced,
/// and tries it. `window` serves where the module has none. Each fault is an InputError that names
/// the cause. A TorchScript file is a program: load only those that you trust.
std::unique_ptr<Dynamics> load_dynamics(const std::filesystem::path& file, const Spec& spec,
                                        std::optional<int> window, const std::string& device);

}  // namespace inlier::nn
