#include "inlier/world_model/auto_family.hpp"

#include <nlohmann/json.hpp>

#include "contest.hpp"

namespace inlier {

void AutoFamily::fit(const Dataset& data, const Split& split, Rng rng, const Train& train) {
  Contest contest(options_, data, split, hardware_, rng);
  train(contest);
  families_ = contest.comparison().dump();
  choices_ = contest.choices().dump();
  Contest::Result result = contest.result();
  lstm_ = std::move(result.lstm);
  network_ = std::move(result.network);
  narx_ = std::move(result.narx);
}

WorldModel::Members AutoFamily::members() const {
  return with_winner([](const auto& ensemble) {
    return Members(ensemble.members.begin(), ensemble.members.end());
  });
}

WorldModel::Members AutoFamily::variants() const {
  const auto& others =
      narx_.members.empty() || !lstm_.smoothed.empty() ? lstm_.smoothed : lstm_.members;
  return {others.begin(), others.end()};
}

const Matrix& AutoFamily::noise() const {
  return *with_winner([](const auto& ensemble) { return &ensemble.residuals; });
}

Json AutoFamily::choices() const { return Json::parse(choices_); }

std::map<std::string, std::string> AutoFamily::files() const {
  auto all = with_winner([](const auto& ensemble) { return ensemble.files(); });
  if (!families_.empty()) all[kFamiliesFile] = families_;
  return all;
}

void AutoFamily::checkpoint(Checkpoint& keep) {
  const auto keep_any = [&](const std::string& name, auto& ensemble) {
    if (keep.restoring() ? keep.has(name) : !ensemble.members.empty()) keep(name, ensemble);
  };
  keep_any("ensemble", lstm_);
  keep_any("network", network_);
  keep_any("narx", narx_);
  // A fit from before there were families to compare has none.
  if (!keep.restoring() || keep.has("families")) keep("families", families_);
}

}  // namespace inlier
