#include "contest.hpp"

#include <atomic>
#include <nlohmann/json.hpp>

#include "inlier/core/parallel.hpp"
#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/input_tests.hpp"

namespace inlier {
namespace {

constexpr int kRaceSteps = 20;
constexpr std::int64_t kRaceForecasts = 1024;
// In deviations. A column that both scouts forecast this well must not outweigh a hard one.
constexpr double kSlight = 0.05;
constexpr double kNearTie = 0.97;
// Shares of the leader's error. The best of many shapes gains less than the first by luck.
constexpr double kClearlyBetter = 0.85;
constexpr double kClearlyBetterOnAShortLog = 0.8;
constexpr double kOnlyJustBetter = 0.5;
constexpr double kFarBetter = 1.0 / 3;
constexpr double kNotMuchWorse = 1.25;
constexpr std::int64_t kStepsInARound = 1000;

bool is_finished(const Learner& learner) {
  const Progress progress = learner.progress();
  return progress.done >= progress.total;
}

Json describe(int window, std::span<const Trial::Errors> by_fold, const Spec& spec) {
  const Trial::Errors errors = Trial::pooled(by_fold);
  Json result = {{"window", window}};
  for (int j = 0; j < spec.observation_size(); ++j) {
    const double deviation = spec.observations[j].deviation;
    result["free_run"].push_back(std::sqrt(errors.free_run[j]) * deviation);
    result["one_step"].push_back(std::sqrt(errors.one_step[j]) * deviation);
  }
  return result;
}

}  // namespace

Contest::Contest(const EnsembleTrainer::Options& options, const Dataset& data, const Split& split,
                 const Hardware& hardware, Rng rng)
    : data_(data),
      split_(split),
      part_(joined(split.training, split.validation)),
      members_(options.members),
      threads_(hardware.threads),
      rng_(rng),
      is_ruled_by_a_loop_(
          std::async(std::launch::deferred, [this] { return is_ruled_by_a_loop(data_, part_); })),
      lstm_(std::make_unique<EnsembleTrainer>(options, data, part_, hardware, rng)) {
  // The network needs many rows, and it learns from every one, fresh or not.
  if (NetworkTrainer::affordable_window(data_, part_) >= 2 &&
      Anchors(part_, 1, 1).size() >= 4 * kShortLog && slow_observations(data_).empty() &&
      !is_ruled_by_a_loop_.get()) {
    network_ = std::make_unique<NetworkTrainer>(NetworkTrainer::Options{.members = members_}, data_,
                                                part_, threads_, rng_.fork("network"));
  }
  enter_round();
}

Learner& Contest::learner() const {
  if (search_) return *search_;
  if (network_leads_) return *network_;
  return *lstm_;
}

void Contest::step(Metrics& metrics) {
  if (round_ == Round::scouts && network_) return step_scouts(metrics);
  if (!is_finished(learner())) return learner().step(metrics);
  next_round();
}

// A second thread trains the network's scout meanwhile. How far it gets changes no result.
void Contest::step_scouts(Metrics& metrics) {
  constexpr int kStepsAtOnce = 4;
  Metrics unused;
  if (!is_finished(*lstm_)) {
    std::atomic<bool> waiting = true;
    parallel_for(2, threads_, [&](int task) {
      if (task == 1) {
        while (waiting && !is_finished(*network_)) network_->step(unused);
        return;
      }
      for (int step = 0; step < kStepsAtOnce && !is_finished(*lstm_); ++step) lstm_->step(metrics);
      waiting = false;
    });
    return;
  }
  if (!mark_) mark_ = mark_to_beat();
  if (*mark_ <= kSlight) {
    network_ = nullptr;
  } else if (!is_finished(*network_)) {
    return network_->step(unused);
  }
  network_leads_ = network_ && scout_error(*network_->member(0)) < *mark_;
  next_round();
}

// A near tie goes to the one in which a policy is cheaper to train, and a policy sees its window.
double Contest::mark_to_beat() const {
  const auto cost = [&](const Dynamics& model) {
    return model.cost() + Dynamics::kCostOfAValue * model.window() * data_.spec.width();
  };
  const std::shared_ptr<const Dynamics> scout = lstm_->member(0);
  return scout_error(*scout) *
         (cost(*network_->member(0)) < cost(*scout) ? 1 / kNearTie : kNearTie);
}

Progress Contest::progress() const {
  const Progress own = learner().progress();
  const std::int64_t within = std::min(kStepsInARound * own.done / own.total, kStepsInARound - 1);
  const std::int64_t total = kStepsInARound * static_cast<int>(Round::over);
  return {std::min(kStepsInARound * static_cast<int>(round_) + within, total), total, "steps"};
}

// The geometric mean over the observations, in deviations, so that a noisy one decides nothing.
double Contest::scout_error(const Dynamics& scout) const {
  const int history =
      std::max(lstm_->member(0)->window(), NetworkTrainer::affordable_window(data_, part_));
  const Part fold = held_out_parts(part_, std::max(members_, kLeastFolds), history).front();
  const int steps = feasible_horizon(fold, history, kRaceSteps);
  const Eigen::MatrixXd errors =
      forecast_errors(scout, data_, thinned(Anchors(fold, history, steps), kRaceForecasts), steps);
  double sum = 0;
  for (int j = 0; j < errors.cols(); ++j) {
    const double error =
        errors.col(j).norm() / std::sqrt(steps) / data_.spec.observations[j].deviation;
    sum += std::log(std::hypot(error, kSlight));
  }
  return std::isnan(sum) ? HUGE_VAL : std::exp(sum / static_cast<double>(errors.cols()));
}

void Contest::next_round() {
  round_ = static_cast<Round>(static_cast<int>(round_) + 1);
  enter_round();
  if (round_ == Round::search && !is_worth_searching()) round_ = Round::over;
}

// The search takes longer than the rest together. Its models are small, so it pays on narrow or
// short logs, for a dead time, and where the LSTM is poor.
bool Contest::is_worth_searching() const {
  constexpr double kPoor = 0.25;  // Deviations.
  const double error = search_->trial().score(search_->rival_errors());
  if (kClearlyBetter * error <= Trial::kNegligible) return false;
  if (!sees_dead_time()) return true;
  if (is_ruled_by_a_loop_.get()) return false;
  return data_.spec.observation_size() == 1 || Anchors(part_, 1, 1).size() < kShortLog ||
         (!network_leads_ && error > kPoor);
}

void Contest::enter_round() {
  const int entered = round_ < Round::completion ? 1 : members_;
  lstm_->enter(entered);
  if (network_) network_->enter(entered);
  if (round_ < Round::search || search_) return;
  NarxSearch::Plan plan{.members = members_};
  if (network_leads_) {
    leader_.network = network_->result();
    plan.rivals = {leader_.network.members.begin(), leader_.network.members.end()};
  } else {
    leader_.lstm = lstm_->result();
    plan.rivals = {leader_.lstm.members.begin(), leader_.lstm.members.end()};
  }
  search_ = std::make_unique<NarxSearch>(plan, data_, split_, threads_, rng_.fork("search"));
}

void Contest::checkpoint(Checkpoint& keep) {
  keep("round", round_);
  keep("network_leads", network_leads_);
  keep("lstm", *lstm_);
  if (keep.restoring() && !keep.has("network")) network_ = nullptr;
  if (network_) keep("network", *network_);
  enter_round();
  if (search_) keep("search", *search_);
}

// The best NarxEnsemble's error over the leader's.
double Contest::narx_share() const {
  const NarxSearch::Entry& best = search_->best();
  if (best.empty()) return HUGE_VAL;
  return search_->trial().score(best.errors) / search_->trial().score(search_->rival_errors());
}

bool Contest::sees_dead_time() const {
  return search_->longest_delay() <
         (network_leads_ ? network_->member(0) : lstm_->member(0))->window();
}

// Long runs hardly show the fast response, on which a controller depends. So a model that is no
// better one step ahead must be far better in those, and not much worse, where the rows can tell.
bool Contest::narx_wins() const {
  if (!(narx_share() < kClearlyBetter)) return false;
  if (!sees_dead_time()) return true;
  if (Anchors(part_, 1, 1).size() < kShortLog) return narx_share() < kClearlyBetterOnAShortLog;
  const auto one_step = [](std::span<const Trial::Errors> errors) {
    return std::exp(Trial::pooled(errors).one_step.array().log().mean() / 2);
  };
  return one_step(search_->best().errors) / one_step(search_->rival_errors()) <
         (narx_share() < kFarBetter ? kNotMuchWorse : 1);
}

Contest::Result Contest::result() const {
  if (!narx_wins()) return leader_;
  const bool about_as_well = narx_share() > kOnlyJustBetter && sees_dead_time();
  return {.lstm = about_as_well ? leader_.lstm : Ensemble(), .narx = search_->best().ensemble};
}

Json Contest::choices() const {
  return network_leads_ || narx_wins() ? Json::object() : lstm_->choices();
}

Json Contest::comparison() const {
  const Spec& spec = data_.spec;
  const char* leader = network_leads_ ? "network" : "lstm";
  Json result = {{"steps", search_->trial().horizon()}, {"chosen", leader}};
  if (network_) {
    const WorldModel::Members beaten = {network_leads_ ? lstm_->member(0) : network_->member(0)};
    if (const auto errors = search_->errors_of(beaten); !errors.empty())
      result["errors"][network_leads_ ? "lstm" : "network"] =
          describe(beaten.front()->window(), errors, spec);
  }
  const int window = (network_leads_ ? network_->member(0) : lstm_->member(0))->window();
  result["errors"][leader] = describe(window, search_->rival_errors(), spec);
  for (const auto& [name, entry] : {std::pair("linear narx", &search_->linear()),
                                    std::pair("nonlinear narx", &search_->nonlinear())}) {
    if (entry->empty()) continue;
    result["errors"][name] =
        describe(entry->ensemble.members.front()->window(), entry->errors, spec);
    if (narx_wins() && entry == &search_->best()) result["chosen"] = name;
  }
  return result;
}

}  // namespace inlier
