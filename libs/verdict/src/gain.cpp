#include "inlier/verdict/gain.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>

#include "inlier/core/parallel.hpp"
#include "inlier/core/statistics.hpp"
#include "inlier/world_model/folds.hpp"

namespace inlier {
namespace {

constexpr int kTracedLanes = 16;  // In each of the first two batches.
constexpr int kRandomPlants = 8;
// A model's noise and the plant's differ in kind, and every member shares that. Calibrated on the
// corpus's tuning plants: a share of the gain, and one of the noise in the check against the logs.
constexpr double kUnseenShare = 0.2;
constexpr double kUncheckedShare = 0.5;

// Student's 97.5% quantile, by its expansion about the normal one.
double student(double degrees) {
  return 1.96 + 2.37 / degrees + 2.82 / std::pow(degrees, 2) + 5.5 / std::pow(degrees, 3);
}

// A member whose pull_back() also gathers a cost's slopes by a correction to it.
class Tapped final : public Dynamics {
 public:
  Tapped(std::shared_ptr<const Dynamics> member, const ModelDoubt& doubt,
         std::span<ModelDoubt::Correction> slopes)
      : member_(std::move(member)), doubt_(doubt), slopes_(slopes) {}

  [[nodiscard]] int window() const override { return doubt_.window(); }
  void predict(const History& history, int first_lane, Rows next) const override {
    member_->predict(history, first_lane, next);
  }
  void predict_with_spread(const History& history, int first_lane, Rows next,
                           Rows spread) const override {
    member_->predict_with_spread(history, first_lane, next, spread);
  }
  [[nodiscard]] PullBack pull_back(int lanes) const override {
    return [this, lanes, inner = member_->pull_back(lanes)](const History& history,
                                                            const Matrix& d_next, Matrix& d_rows) {
      const Matrix features = doubt_.features(history, 0, lanes);
      for (int lane = 0; lane < lanes; ++lane)
        slopes_[lane].noalias() += features.row(lane).transpose() * d_next.row(lane);
      inner(history, d_next, d_rows);
    };
  }

 private:
  std::shared_ptr<const Dynamics> member_;
  const ModelDoubt& doubt_;
  std::span<ModelDoubt::Correction> slopes_;
};

// The mean of some part of the rollouts, for each step that they could have run.
double a_step(const std::vector<Rollout>& rollouts, std::span<const Start> starts,
              double Rollout::* part = &Rollout::reward) {
  double sum = 0;
  double steps = 0;
  for (std::size_t i = 0; i < rollouts.size(); ++i) {
    sum += rollouts[i].*part;
    steps += starts[i].length;
  }
  return sum / steps;
}

}  // namespace

double Gain::low() const {
  const double least = std::min(mean - correction + std::min(0.0, mending) - reach(),
                                mean - std::hypot(reach(), check));
  return worst_reward ? std::min(least, *worst_reward - baseline) : least;
}

double Gain::high() const {
  const double signal = std::max(0.0, test_signal);
  return std::max(mean - correction + signal + std::max(0.0, mending) +
                      std::hypot(reach(), kUnseenShare * signal),
                  mean + std::hypot(reach(), check));
}

void Gain::doubt_no_less_than(const Gain& over_logs) {
  unseen = std::max(unseen, std::hypot(over_logs.sampling, over_logs.unchecked));
}

void to_json(Json& json, const Gain& gain) {
  json = {{"mean", gain.mean},
          {"low", gain.low()},
          {"high", gain.high()},
          {"steps", gain.steps},
          {"baseline", gain.baseline},
          {"doubt",
           {{"starts", gain.sampling},
            {"members", gain.members},
            {"hostile", gain.hostile},
            {"unseen", gain.unseen},
            {"mending", gain.mending},
            {"test_signal", gain.test_signal},
            {"imitation", gain.correction},
            {"check", gain.check}}},
          {"models_ruled_out", gain.worst_reward.has_value()}};
}

GainTrial::GainTrial(const FittedModels& models, const ModelDoubt& doubt, const Starts& starts,
                     int batches, Contender baseline, int threads)
    : models_(models),
      doubt_(doubt),
      baseline_(std::move(baseline)),
      threads_(threads),
      batches_(batches),
      starts_(static_cast<std::size_t>(batches) * kLanes) {
  Rng rng = Rng(models.settings.seed).fork("gain starts");
  std::ranges::generate(starts_, [&] { return starts(rng); });
  const FittedModels::Members scoring = models.scoring_members();
  for (int batch = 0; batch < batches; ++batch)
    runs_.push_back({scoring[batch % scoring.size()], batch});
  FittedModels::Members others = models.members();
  if (const auto variants = models.dynamics->variants(); !variants.empty())
    others.push_back(variants.back());
  for (const auto& member : others) {
    if (member != scoring.front()) runs_.push_back({member, 0});
  }
  runs_.push_back({doubt.mended(), 0});
  runs_.front().paths = Paths::kept;
  baseline_results_ = play(runs_, baseline_);
  baseline_slopes_ = slopes_of(baseline_);
}

Starts GainTrial::hand_overs(const FittedModels& models, const Part& part, int reach) {
  const std::shared_ptr<const Dataset> data = models.task.logs;
  const int window = models.window();
  // Disturbances can be replayed only as far as the logs go.
  const bool replays = !data->spec.disturbances.empty();
  const int steps = replays ? feasible_horizon(part, window, models.horizon()) : models.horizon();
  const Starts logged = [=, rows = Anchors(part, window, replays ? steps : 1)](Rng& rng) {
    return start_at(*data, rows.drawn(rng), std::max(window, reach), steps);
  };
  return with_drawn_setpoints(logged, models.task.spec);
}

Starts GainTrial::in_turn(int batch) const {
  return [this, next = batch * kLanes](Rng& /*rng*/) mutable { return starts_[next++]; };
}

GainTrial::Results GainTrial::play(const std::vector<Run>& runs, const Contender& contender) const {
  Results results(runs.size());
  const PenaltyOptions penalty = models_.scoring_penalty();
  parallel_for(static_cast<int>(runs.size()), threads_, [&](int i) {
    const LearnedPlant plant = models_.noisy({runs[i].plant}, in_turn(runs[i].batch), penalty);
    results[i] = roll_out(*models_.environment(plant, penalty)(kLanes), kLanes, *contender.make(),
                          Rng(models_.settings.seed).fork("gain", runs[i].batch), runs[i].paths);
  });
  return results;
}

GainTrial::Results GainTrial::sample(const Contender& contender,
                                     const WorldModel::Members& plants) const {
  std::vector<Run> runs(plants.size());
  std::ranges::transform(plants, runs.begin(),
                         [](const auto& plant) { return Run{plant, 0, Paths::kept}; });
  return play(runs, contender);
}

std::vector<ModelDoubt::Correction> GainTrial::slopes_of(const Contender& contender) const {
  if (!contender.trace) return {};
  std::vector slopes(2 * kTracedLanes, doubt_.no_correction());
  const int steps = std::ranges::max(starts_, {}, &Start::length).length;
  parallel_for(2, threads_, [&](int batch) {
    const auto own = std::span(slopes).subspan(batch * kTracedLanes, kTracedLanes);
    contender.trace(std::make_shared<Tapped>(runs_[batch].plant, doubt_, own), in_turn(batch),
                    kTracedLanes, steps);
  });
  // Slopes that overflow, as through an unstable plant, would aim at nothing and find no harm.
  const auto is_finite = [](const Matrix& lane) { return lane.allFinite(); };
  if (std::ranges::count_if(slopes, is_finite) <= kTracedLanes) slopes.clear();
  return slopes;
}

// Slopes only aim the correction. Both controllers then really run in the corrected plant, where
// an instability or a saturation shows at its true size.
double GainTrial::harm_of_doubt(const Contender& contender, const Results& usual,
                                std::vector<ModelDoubt::Correction> slopes) const {
  for (std::size_t i = 0; i < std::min(slopes.size(), baseline_slopes_.size()); ++i)
    slopes[i] -= baseline_slopes_[i];
  const std::optional aimed =
      slopes.empty() ? std::nullopt : std::optional(doubt_.most_harmful(slopes));
  Rng rng = Rng(models_.settings.seed).fork("random plants");
  std::vector<Run> runs(aimed ? 2 : kRandomPlants);
  for (int i = 0; i < std::ssize(runs); ++i)
    runs[i] = {doubt_.corrected(runs_[i % 2].plant, aimed ? *aimed : doubt_.drawn(rng)), i % 2};
  const Results ours = play(runs, contender);
  const Results theirs = play(runs, baseline_);
  double squares = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto starts = std::span(starts_).subspan(runs[i].batch * kLanes);
    const double before = a_step(usual[i % 2], starts) - a_step(baseline_results_[i % 2], starts);
    squares += std::pow(a_step(ours[i], starts) - a_step(theirs[i], starts) - before, 2);
  }
  return (aimed ? 1 : student(kRandomPlants)) * std::sqrt(squares / std::ssize(runs));
}

// Starts whose stretches of the logs overlap are not independent, so each block counts once.
double GainTrial::reach_of_mean(const std::vector<double>& by_start) const {
  constexpr std::size_t kLeastBlocks = 6;
  const double centre = mean(by_start);
  std::map<std::pair<std::int64_t, std::int64_t>, double> blocks;
  for (std::int64_t length = std::ranges::max(starts_, {}, &Start::length).length;
       length > 0 && blocks.size() < kLeastBlocks; length /= 2) {
    blocks.clear();
    for (std::size_t i = 0; i < by_start.size(); ++i) {
      const std::int64_t row = starts_[i].logged_row;
      const std::int64_t begin = models_.logs->episode_of(row).begin;
      blocks[{begin, (row - begin) / length}] += by_start[i] - centre;
    }
  }
  double squares = 0;
  for (const auto& [block, sum] : blocks) squares += sum * sum;
  const double degrees = std::max(static_cast<double>(blocks.size()) - 1, 1.0);
  return student(degrees) * std::sqrt(squares * (degrees + 1) / degrees) / std::ssize(by_start);
}

Gain GainTrial::gain_of(const Contender& contender) const {
  const Results results = play(runs_, contender);
  const std::vector<ModelDoubt::Correction> slopes = slopes_of(contender);
  Gain gain{.steps = std::ranges::max(starts_, {}, &Start::length).length,
            .hostile = harm_of_doubt(contender, results, slopes),
            .aimed = !slopes.empty() && (!baseline_.trace || !baseline_slopes_.empty())};
  double steps = 0;
  for (const Start& start : starts_) steps += start.length;
  const double mean_steps = steps / static_cast<double>(starts_.size());
  std::vector<double> by_start;
  std::vector<double> by_member;
  for (int i = 0; i < std::ssize(runs_); ++i) {
    if (runs_[i].batch == 0)
      by_member.push_back(a_step(results[i], starts_) - a_step(baseline_results_[i], starts_));
    for (int lane = 0; i < batches_ && lane < kLanes; ++lane) {
      const Rollout& ours = results[i][lane];
      const Rollout& theirs = baseline_results_[i][lane];
      by_start.push_back((ours.reward - theirs.reward) / mean_steps);
      gain.outside += ours.steps_outside / steps;
      gain.baseline += theirs.reward / steps;
      gain.penalty += (ours.penalty - theirs.penalty) / steps;
    }
  }
  gain.mean = mean(by_start);
  gain.mending = by_member.back() - by_member.front();
  by_member.pop_back();
  gain.unseen = kUnseenShare * std::hypot(gain.mean, gain.mending);
  gain.sampling = reach_of_mean(by_start);
  gain.members = student(kLeastFolds - 1) * deviation(by_member);
  return gain;
}

double GainTrial::reward_a_step(const Results& results) const {
  std::vector<Rollout> all;
  for (const auto& batch : results | std::views::take(batches_))
    all.insert(all.end(), batch.begin(), batch.end());
  return a_step(all, starts_);
}

// By start: what `results` earned a step, less what the logs did from there.
std::vector<double> GainTrial::excess_over_logs(const Results& results) const {
  const Dataset& data = *models_.task.logs;
  std::vector<std::int64_t> rows;
  std::vector<std::span<const float>> imitated;
  for (int i = 0; i < std::ssize(starts_); ++i) {
    const std::vector<float>& rewards = results[i / kLanes][i % kLanes].rewards;
    const std::int64_t first = starts_[i].logged_row;
    const std::int64_t count =
        std::min(std::ssize(rewards), data.episode_of(first).end - 1 - first);
    imitated.emplace_back(rewards.data(), count);
    for (int step = 0; step < count; ++step) rows.push_back(first + step);
  }
  const std::vector<double> logged = rewards_at(models_.settings.reward, data, rows);
  const double mean_steps = static_cast<double>(rows.size()) / static_cast<double>(starts_.size());
  std::vector<double> excess;
  auto at = logged.begin();
  for (const std::span<const float> rewards : imitated) {
    excess.push_back((std::accumulate(rewards.begin(), rewards.end(), 0.0) -
                      std::accumulate(at, at + std::ssize(rewards), 0.0)) /
                     mean_steps);
    at += std::ssize(rewards);
  }
  return excess;
}

Gain GainTrial::over_logs(Gain gain, const std::optional<Contender>& tested) const {
  // The logs answered other set-points than those drawn here.
  if (!models_.task.spec.setpoints.empty()) return gain;
  const Results with_signal =
      tested ? play({runs_.begin(), runs_.begin() + batches_}, *tested) : Results();
  if (tested) gain.test_signal = reward_a_step(baseline_results_) - reward_a_step(with_signal);
  const std::vector<double> excess = excess_over_logs(tested ? with_signal : baseline_results_);
  // The logs are a noisier witness, so they count as far as they clearly differ.
  const double apart = mean(excess);
  const double noise = reach_of_mean(excess);
  const double belief = std::abs(apart) > 0 ? std::max(0.0, 1 - std::pow(noise / 2 / apart, 2)) : 0;
  gain.correction = gain.test_signal + belief * apart;
  gain.mean += gain.correction;
  gain.baseline -= gain.correction;
  gain.check = std::max(belief, kUncheckedShare) * noise;
  gain.unchecked = kUncheckedShare * noise;
  return gain;
}

}  // namespace inlier
