#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/agent.hpp"

namespace inlier {

/// What building a world model takes besides its keys.
struct ModelContext {
  Spec spec;
  Hardware hardware;
  std::filesystem::path folder;  ///< Paths among its keys are relative to this.
  /// Set where it is about to be restored from a finished run: the folder that holds its files().
  std::optional<std::filesystem::path> run;
};

/// One kind of world model: an ensemble of Dynamics, with the noise that they leave unexplained.
/// Its checkpoint holds the fit.
class WorldModel : public Stateful {
 public:
  using Members = std::vector<std::shared_ptr<const Dynamics>>;
  /// Steps a Learner to its end, with progress, curves and checkpoints. Call it once at most.
  using Train = std::function<void(Learner&)>;

  /// It never reads `split.test`.
  virtual void fit(const Dataset& data, const Split& split, Rng rng, const Train& train) = 0;

  /// At least one. Of several, the last two in five are kept from the policy, to score it.
  [[nodiscard]] virtual Members members() const = 0;
  /// None, or for each member another model that explains the logs about as well.
  [[nodiscard]] virtual Members variants() const { return {}; }
  /// [count, n]: centred one-step errors on held-out rows.
  [[nodiscard]] virtual const Matrix& noise() const = 0;

  /// The rows of history that it needs, as far as that is known before it is fitted.
  [[nodiscard]] virtual int least_window() const { return 1; }
  /// For a model that the user brought ready-made: a fingerprint of it.
  [[nodiscard]] virtual std::optional<std::uint64_t> given() const { return std::nullopt; }
  /// The values that fit() chose for keys that were left open, as an object.
  [[nodiscard]] virtual Json choices() const;
  /// The bytes of `dynamics.pt` and `dynamics.safetensors` by name, as far as it has them.
  [[nodiscard]] virtual std::map<std::string, std::string> files() const { return {}; }
};

}  // namespace inlier
