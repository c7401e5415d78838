#include "inlier/world_model/register.hpp"

#include "inlier/world_model/lstm_family.hpp"
#include "inlier/world_model/script_model.hpp"

namespace inlier {

void register_world_models(Registry& registry) {
  registry.world_models.add<LstmFamily>("lstm",
                                        "A linear model of the window, corrected by an LSTM");
  registry.world_models.add<ScriptModel>("torchscript", "A model of your own, from a file");
}

}  // namespace inlier
