#pragma once

#include <string>
#include <vector>

#include "inlier/reproduce/swing_up.hpp"

namespace inlier {

/// The runs of one setting under one forgetting rule.
struct SwingUpRow {
  std::string setting;  ///< As swing_up_config() takes it.
  std::string label;
  std::string forgetting;
  std::vector<SwingUpRun> runs;
};

/// The last row is the default agent, whose swing-up is drawn.
std::string gmm_q_page(const std::vector<SwingUpRow>& rows);
std::string gmm_q_text(const std::vector<SwingUpRow>& rows);

}  // namespace inlier
