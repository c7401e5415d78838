#include "inlier/verdict/judge_gain.hpp"

#include <fmt/format.h>

#include <array>

#include "inlier/report/text.hpp"

namespace inlier {
namespace {

std::string figures_of(const Gain& gain) {
  return fmt::format("the estimated gain is {} a step (95% interval {} to {}).",
                     report::number(gain.mean), report::number(gain.low()),
                     report::number(gain.high()));
}

// What takes most from the lower bound, and what would narrow that.
const char* widest_doubt(const Gain& gain) {
  const double sampling = std::hypot(gain.sampling, gain.check);
  if (gain.worst_reward)
    return " Another finding rules out the world model, so this reaches the worst logged reward.";
  if (-gain.mending > std::max({sampling, gain.model_doubt(), gain.correction})) {
    return " The world model's errors follow from earlier rows, and the policy does worse once "
           "that is allowed for. Leave the keys of dynamics to their defaults, or lengthen its "
           "window.";
  }
  if (gain.correction > std::max(sampling, gain.model_doubt())) {
    return " The logged controller earns more in the model than the logs did. Unless they hold a "
           "test, the model is too kind: add the columns that upset the plant as disturbances.";
  }
  if (sampling > gain.model_doubt())
    return " The gain varies much between the few held-out stretches. Log for longer.";
  return " The logs leave open how the plant answers this policy's actions. 'inlier step-test' "
         "plans the test that would settle it.";
}

}  // namespace

void judge_gain(const Gain& gain, Verdict& verdict) {
  if (!(gain.mean > 0)) {
    return verdict.add(
        Status::do_not_deploy,
        "The policy does not beat the logged controller: " + figures_of(gain) +
            (gain.correction < gain.mean
                 ? " It beats a clone of that controller, which the logs beat too. Add whatever "
                   "that controller saw to the observations or disturbances."
                 : " Keep the controller that you have."));
  }
  if (!(gain.low() > 0)) {
    return verdict.add(Status::caution, "The policy may be no better than the logged controller: " +
                                            figures_of(gain) + widest_doubt(gain));
  }
  for (Verdict::Reason& reason : verdict.reasons) {
    // Random plants could all miss the one that a fixed controller's logs allow.
    if (!reason.provisional || (reason.status == Status::do_not_deploy && !gain.aimed)) continue;
    const std::string finding = reason.text.substr(0, reason.text.find(". "));
    reason = {Status::ok, finding + ". The gain's interval allows for that."};
  }
  verdict.add(Status::ok, "The policy beats the logged controller: " + figures_of(gain));
}

void judge_against(Rival rival, const Gain& gain, Verdict& verdict) {
  const auto [name, advice] = std::to_array<std::pair<const char*, const char*>>(
      {{"the incumbent", "Keep the incumbent."},
       {"the policy that it replaces in this folder",
        "Keep that one, which is under earlier/. If it is not on the plant, set incumbent to "
        "\"\"."},
       {"today's loops, left to themselves", "Keep them."}})[static_cast<int>(rival)];
  if (gain.low() > 0)
    return verdict.add(Status::ok, fmt::format("The policy beats {}: {}", name, figures_of(gain)));
  const bool worse = !(gain.high() > 0);
  verdict.add(
      worse && rival != Rival::earlier_run ? Status::do_not_deploy : Status::caution,
      fmt::format("The policy {} {}: {} {}", worse ? "is worse than" : "does not clearly beat",
                  name, figures_of(gain), advice));
}

}  // namespace inlier
