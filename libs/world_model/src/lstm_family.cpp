#include "inlier/world_model/lstm_family.hpp"

#include <nlohmann/json.hpp>

namespace inlier {

void LstmFamily::fit(const Dataset& data, const Split& split, Rng rng, const Train& train) {
  EnsembleTrainer trainer(options_, data, joined(split.training, split.validation), hardware_, rng);
  train(trainer);
  ensemble_ = trainer.result();
  choices_ = trainer.choices().dump();
}

Json LstmFamily::choices() const { return Json::parse(choices_); }

}  // namespace inlier
