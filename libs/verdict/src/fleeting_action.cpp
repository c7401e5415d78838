#include "inlier/verdict/fleeting_action.hpp"

#include "inlier/verdict/model_checks.hpp"

#include <fmt/format.h>

#include "inlier/task/move_cost.hpp"

namespace inlier {

std::optional<std::string> fleeting_action(std::span<const ModelReport::Response> responses,
                                           const FittedModels& models, const Part& part) {
  constexpr double kLasts = 1.0 / 3;  // Of the largest effect.
  constexpr double kMatters = 0.1;    // Deviations, for a step of one.
  const Spec& spec = models.logs->spec;
  // Actions that are drawn anew at each step answer nothing.
  if (models.task.spec.targets.empty() || !actions_are_smooth(*models.logs, part))
    return std::nullopt;
  const auto size = [](double value) { return std::abs(value); };
  for (int column = spec.state_size(); column < spec.width(); ++column) {
    double largest = 0;
    double lasting = 0;
    for (const ModelReport::Response& response : responses) {
      if (response.input != column) continue;
      const double scale =
          spec.column(column).deviation / spec.observations[response.observation].deviation;
      const double peak = std::ranges::max(response.path, {}, size);
      largest = std::max(largest, scale * size(peak));
      // Only a plant that comes to rest shows what is left.
      const double middle = response.path[response.path.size() / 2];
      const bool rests = size(response.path.back() - middle) < kLasts * size(peak) / 10;
      lasting = std::max(
          lasting, scale * (rests ? response.path.back() * std::copysign(1, peak) : size(peak)));
    }
    if (largest > kMatters && lasting < kLasts * largest) return spec.column(column).name;
  }
  return std::nullopt;
}

std::optional<std::string> fleeting_action(const ModelDoubt& doubt, const FittedModels& models,
                                           const Part& part) {
  if (models.task.spec.targets.empty()) return std::nullopt;
  return fleeting_action(input_responses(*doubt.mended(), *models.logs, part), models, part);
}

void judge_fleeting(const std::string& action, Verdict& verdict) {
  verdict.add(
      Status::caution,
      fmt::format("In the world model, a step of {} has no lasting effect. That is what logs show "
                  "where the controller answered something that they lack, and a policy from such "
                  "logs can be far worse than it seems. Add what the controller and the operators "
                  "saw to the "
                  "disturbances, or log the test that `inlier step-test` plans.",
                  action));
}

}  // namespace inlier
