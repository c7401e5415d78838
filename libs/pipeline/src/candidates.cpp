#include "candidates.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "inlier/report/text.hpp"

namespace inlier {
namespace {

// What a candidate is still worth in a plant that is unkind to it by this share of the doubt.
double worth(const Candidate& candidate, double share) {
  const Gain& gain = candidate.gain;
  const double value =
      gain.mean - candidate.penalty + std::min(gain.mending, 0.0) - share * gain.model_doubt();
  return std::isnan(value) ? -HUGE_VAL : value;
}

bool is_proved(const Candidate& candidate) { return worth(candidate, 1) > 0; }

}  // namespace

void Candidates::choose(std::optional<double> trust) {
  if (trust) {
    const auto distance = [&](const Candidate& one) { return std::abs(one.trust - *trust); };
    index = std::ranges::min_element(all, {}, distance) - all.begin();
    return;
  }
  // The search for a hostile plant can miss. Where the logs are blind, a bolder rung is no safer.
  for (std::size_t rung = 2; confounded && rung < all.size(); ++rung)
    all[rung].gain.hostile = std::max(all[rung].gain.hostile, all[rung - 1].gain.hostile);
  constexpr double kAboutAsMuch = 0.01;
  constexpr double kStrays = 0.05;  // A share of the steps.
  // Half of the doubt is about one deviation. No gamble is taken over a gain that is proved.
  const bool any_is_proved = std::ranges::any_of(std::span(all).subspan(1), is_proved);
  const auto merit = [&](const Candidate& one) {
    const bool is_blind = confounded && one.trust > 0 && one.gain.outside > kStrays;
    return (any_is_proved || is_blind) && !is_proved(one) ? -HUGE_VAL : worth(one, 0.5);
  };
  const double best = merit(*std::ranges::max_element(all, {}, merit));
  index = all.size() - 1;
  while (merit(all[index]) < best - kAboutAsMuch * std::abs(best)) --index;
  if (!any_is_proved && index > 0) {
    // Among gambles, the likeliest gain counts, and not the largest.
    constexpr double kAboutAsLikely = 0.1;
    const auto odds = [&](const Candidate& one) {
      return merit(one) > merit(all.front()) ? worth(one, 0) / one.gain.model_doubt() : -HUGE_VAL;
    };
    const double likeliest =
        odds(*std::ranges::max_element(std::span(all).subspan(1, index), {}, odds));
    while (odds(all[index]) < likeliest - kAboutAsLikely * std::abs(likeliest)) --index;
  }
  const double least = all[index].gain.low();
  for (std::size_t lower = 1; wary && lower < index; ++lower) {
    if (all[lower].gain.mean > least) index = lower;
  }
}

void Candidates::judge(Verdict& verdict) const {
  constexpr double kClearlyMore = 0.1;
  const auto promise = [](const Candidate& one) { return one.gain.mean - one.penalty; };
  const Candidate& bolder = *std::ranges::max_element(std::span(all).subspan(index), {}, promise);
  const double more = bolder.gain.mean - chosen().gain.mean;
  if (!(more > kClearlyMore * std::abs(chosen().gain.mean))) return;
  verdict.add(
      Status::ok,
      fmt::format("With trust {}, the models promise {} a step more (give or take {}). "
                  "'inlier step-test' plans the test that would settle it.",
                  bolder.trust, report::number(more), report::number(bolder.gain.model_doubt())));
}

Json Candidates::json() const {
  Json result = Json::array();
  for (const Candidate& one : all) {
    result.push_back({{"trust", one.trust},
                      {"chosen", &one == &chosen()},
                      {"gain_per_step", one.gain},
                      {"penalty_per_step", one.gain.penalty},
                      {"departure", one.departure},
                      {"steps_outside", one.gain.outside}});
  }
  return result;
}

std::vector<SignOff::Candidate> Candidates::rows() const {
  std::vector<SignOff::Candidate> result;
  result.reserve(all.size());
  for (const Candidate& one : all) {
    const Gain& gain = one.gain;
    result.push_back({one.trust,
                      {gain.mean, gain.low(), gain.high()},
                      one.departure,
                      gain.outside,
                      &one == &chosen()});
  }
  return result;
}

}  // namespace inlier
