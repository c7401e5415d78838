#pragma once

#include <memory>

#include "inlier/world_model/lstm_model.hpp"

// Logs of slow actions say little about the first moments of a plant's response, and a policy tuned
// to a model that answers too early oscillates on the plant. Training under several delays leaves
// it a margin. Within the window, the oldest action stands in for those before it.
namespace inlier {

/// The model, with every action arriving `steps` late.
std::shared_ptr<const Dynamics> delayed(std::shared_ptr<const Dynamics> model, const Spec& spec,
                                        int steps);

/// LstmPullBack for such a model.
class DelayedPullBack {
 public:
  DelayedPullBack(std::shared_ptr<const LstmModel> model, Spec spec, int steps, int lanes);
  void operator()(const History& history, const Matrix& d_next, Matrix& d_rows);

 private:
  int window_;
  LstmPullBack prompt_;
  Spec spec_;
  int steps_;
};

}  // namespace inlier
