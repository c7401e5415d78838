#include "inlier/world_model/network_family.hpp"

#include <nlohmann/json.hpp>

namespace inlier {

void NetworkFamily::fit(const Dataset& data, const Split& split, Rng rng, const Train& train) {
  NetworkTrainer trainer(options_, data, joined(split.training, split.validation), threads_, rng);
  train(trainer);
  ensemble_ = trainer.result();
  choices_ = trainer.choices().dump();
}

Json NetworkFamily::choices() const { return Json::parse(choices_); }

}  // namespace inlier
