#include "inlier/agents/pid.hpp"

#include <nlohmann/json.hpp>

#include "evolution.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/statistics.hpp"
#include "inlier/train/rollouts.hpp"
#include "settings.hpp"

namespace inlier {
namespace {

constexpr int kOperatingPoints = 12;
constexpr int kTrialsForASetting = 40;
constexpr int kMostTrials = 1000;
constexpr int kMostDraws = 30;  // For one that keeps the margins.
constexpr int kMostColumns = 64;

std::vector<LinearPlant> linear_plants(const Problem& problem, Rng rng) {
  if (!problem.logs)
    throw InputError("agent.kind: pid is tuned in a world model, so it needs 'data', not 'env'.");
  if (problem.spec.has_discrete_action()) {
    throw InputError(
        R"(agent.kind: pid needs continuous actions. If they all are, give them "levels": "any".)");
  }
  if (problem.spec.present_width() > kMostColumns) {
    throw InputError("agent.kind: pid takes up to {} columns, not {}. Tune the plant in parts.",
                     kMostColumns, problem.spec.present_width());
  }
  return LinearPlant::of(*problem.environment(kOperatingPoints), kOperatingPoints,
                         rng.fork("operating points"));
}

}  // namespace

void Pid::Options::keys(Keys& key) {
  key("max_sensitivity", max_sensitivity,
      "The most that a loop's peak sensitivity may be in any model: 1.4 is cautious, 2 is tight")
      .above(1)
      .at_most(10);
  key("derivative", derivative, "False keeps to PI loops");
  key("feed_forward", feed_forward, "False leaves out the feed-forward from disturbances");
  key("trials", trials, "Settings to try").at_least(1).at_most(1e6);
  key("rollouts", rollouts, "Rollouts that score each").at_least(2).at_most(4096);
}

struct Pid::Search {
  // How one point did.
  struct Trial {
    double peak = HUGE_VAL;       // Its sensitivity, or the bound if that is more.
    std::vector<double> returns;  // Penalised, from the same starts and noise every time.
  };

  Search(const Options& given, const Problem& task, Rng seed, std::span<const PidLoop> today,
         const std::vector<LinearPlant>& plants)
      : options(given),
        problem(task),
        starts(seed.fork("starts")),
        rng(seed.fork("search")),
        responses(plants, task.spec.action_size()),
        settings(task.spec, first_guess(task.spec, plants, responses, today), given),
        evolution(settings.size()),
        openings{evolution.best(), settings.like(today)},
        trials(given.trials.value_or(std::min(kTrialsForASetting * settings.size(), kMostTrials))) {
  }

  [[nodiscard]] double peak_at(const Eigen::VectorXd& point) const {
    const std::vector<PidLoop> loops = settings.at(point);
    const double peak = std::max(peak_sensitivity(loops, responses), options.max_sensitivity);
    return peak > best.peak || responses.are_stable(loops) ? peak : HUGE_VAL;
  }

  [[nodiscard]] Trial try_out(const Eigen::VectorXd& point, double peak) const {
    PidPolicy tried(problem.spec, settings.at(point));
    Trial trial{peak};
    for (const Rollout& rollout :
         roll_out(*problem.environment(options.rollouts), options.rollouts, tried, starts))
      trial.returns.push_back(rollout.reward - rollout.penalty);
    return trial;
  }

  // Margins come first.
  bool keep_if_better(Trial trial) {
    const bool better = best.returns.empty() || trial.peak < best.peak ||
                        (trial.peak == best.peak && mean(trial.returns) > mean(best.returns));
    if (better) best = std::move(trial);
    return better;
  }

  void open(const Eigen::VectorXd& point) {
    if (keep_if_better(try_out(point, peak_at(point)))) evolution.restart_at(point);
  }

  void evolve() {
    for (int draw = 0; draw < kMostDraws; ++draw) {
      const Eigen::VectorXd point = evolution.draw(rng);
      if (const double peak = peak_at(point); peak <= best.peak)
        return evolution.was_tried(keep_if_better(try_out(point, peak)));
      evolution.was_infeasible();
    }
    evolution.was_tried(false);
  }

  // A part stays if the loss without it is over two standard errors.
  void simplify(int part) {
    const Eigen::VectorXd point = settings.without(part, evolution.best());
    const double peak = peak_at(point);
    if (peak > best.peak) return;
    Trial trial = try_out(point, peak);
    std::vector<double> losses = best.returns;
    for (std::size_t i = 0; i < losses.size(); ++i) losses[i] -= trial.returns[i];
    if (mean(losses) > 2 * deviation(losses) / std::sqrt(losses.size())) return;
    best = std::move(trial);
    evolution.restart_at(point);
  }

  Options options;
  Problem problem;
  Rng starts;
  Rng rng;
  FrequencyResponses responses;
  PidSettings settings;
  Evolution evolution;
  std::vector<Eigen::VectorXd> openings;
  int trials;
  std::int64_t done = 0;
  Trial best;
  std::optional<PidPolicy> policy;
};

Pid::Pid(const Options& options, const Problem& problem, Rng rng, std::span<const PidLoop> today)
    : search_(std::make_unique<Search>(options, problem, rng, today, linear_plants(problem, rng))) {
  search_->policy.emplace(problem.spec, loops());
}

Pid::~Pid() = default;

void Pid::step(Metrics& metrics) {
  Search& search = *search_;
  const std::int64_t evolved = search.done++ - std::ssize(search.openings);
  if (evolved < 0) {
    search.open(search.openings[search.done - 1]);
  } else if (evolved < search.trials) {
    search.evolve();
  } else {
    search.simplify(static_cast<int>(evolved - search.trials));
  }
  *search.policy = PidPolicy(search.problem.spec, loops());
  metrics.add("rollout/ep_rew_mean", mean(search.best.returns));
}

Progress Pid::progress() const {
  return {search_->done,
          std::ssize(search_->openings) + search_->trials + search_->settings.optional_parts(),
          "trials"};
}

Policy& Pid::policy() { return *search_->policy; }

Json Pid::choices() const { return {{"trials", search_->trials}}; }

void Pid::checkpoint(Checkpoint& keep) {
  keep("evolution", search_->evolution);
  keep("rng", search_->rng);
  keep("done", search_->done);
  keep("peak", search_->best.peak);
  keep("returns", search_->best.returns);
  *search_->policy = PidPolicy(search_->problem.spec, loops());
}

std::vector<PidLoop> Pid::loops() const { return search_->settings.at(search_->evolution.best()); }

std::vector<Margins> margins_of(std::span<const PidLoop> loops, const Problem& problem, Rng rng) {
  const FrequencyResponses responses(linear_plants(problem, rng), problem.spec.action_size());
  if (!responses.are_stable(loops)) return {loops.size(), Margins{HUGE_VAL, 0, 0, 0}};
  return responses.margins(loops);
}

}  // namespace inlier
