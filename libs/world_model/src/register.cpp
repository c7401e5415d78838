#include "inlier/world_model/register.hpp"

#include "inlier/world_model/auto_family.hpp"
#include "inlier/world_model/lstm_family.hpp"
#include "inlier/world_model/narx_family.hpp"
#include "inlier/world_model/network_family.hpp"
#include "inlier/world_model/script_model.hpp"

namespace inlier {

void register_world_models(Registry& registry) {
  registry.world_models.add<AutoFamily>(
      "auto", "The family that is best in held-out free runs. The keys are those of the LSTM");
  registry.world_models.add<NarxFamily>(
      "narx", "A small model with long lags and dead times, fitted to its simulation error");
  registry.world_models.add<NetworkFamily>(
      "network", "A network of the window, fitted to its own rollouts, with noise that varies");
  registry.world_models.add<LstmFamily>("lstm",
                                        "A linear model of the window, corrected by an LSTM");
  registry.world_models.add<ScriptModel>("torchscript", "A model of your own, from a file");
}

}  // namespace inlier
