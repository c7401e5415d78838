#include "judging.hpp"

#include "inlier/agents/imitation.hpp"
#include "inlier/agents/ladder.hpp"
#include "inlier/controller/running_controller.hpp"
#include "inlier/report/text.hpp"
#include "inlier/train/experience.hpp"
#include "inlier/verdict/evaluation.hpp"
#include "inlier/verdict/fleeting_action.hpp"
#include "inlier/verdict/judge_gain.hpp"
#include "inlier/verdict/model_checks.hpp"
#include "inlier/verdict/sign_off_trials.hpp"
#include "inlier/verdict/step_responses.hpp"
#include "smooth_plant.hpp"

namespace inlier {
namespace {

constexpr int kBatchesToChoose = 2;
constexpr int kBatchesToJudge = 8;

Contender deployed(const std::shared_ptr<const Controller>& controller, const Contender& like) {
  return {[controller] { return std::make_unique<DeployedPolicy>(controller); }, like.trace};
}

}  // namespace

Judging::Judging(const Config& config, const PreparedLogs& logs, const FittedModels& models,
                 const Problem& problem, const graph::Graph& clone)
    : config_(config),
      logs_(logs),
      models_(models),
      problem_(problem),
      features_(features_for(problem)),
      doubt_(models, logs.learnable, actions_in(logs.verdict)),
      clone_(contender(clone)) {
  if (const std::optional<graph::Graph> loops = logs.today.policy(problem.spec))
    todays_loops_ = {contender(*loops).make, clone_.trace};
  // A clone has never seen the set-points that the logged controller followed.
  logged_ = todays_loops_ && !problem.spec.setpoints.empty() ? *todays_loops_ : imitation();
}

// Nothing unless it is a plain network of this problem's features.
std::optional<nn::PolicyWeights> Judging::network_in(const graph::Graph& policy) const {
  if (problem_.spec.has_discrete_action() || window_of(policy) != problem_.window)
    return std::nullopt;
  std::optional<nn::PolicyWeights> network = nn::PolicyWeights::of(policy);
  const bool same_features = network &&
                             network->mlp.hidden.front().weights.rows == features_.size() &&
                             policy.weights().tensor("features_spread").bytes ==
                                 features_.weights().tensor("features_spread").bytes;
  return same_features ? network : std::nullopt;
}

Contender Judging::contender(const graph::Graph& policy) const {
  const std::optional<nn::PolicyWeights> found = network_in(policy);
  if (!found)
    return deployed(std::make_shared<const Controller>(Controller::around(policy, problem_.spec)),
                    {});
  const auto network = std::make_shared<const nn::PolicyWeights>(*found);
  Contender result{[this, network] {
    return std::make_unique<nn::MlpPolicy>(problem_.spec, features_, network->mlp,
                                           network->values.data());
  }};
  if (!has_slopes(models_)) return result;
  result.trace = [this, network](std::shared_ptr<const Dynamics> member, Starts starts, int lanes,
                                 int steps) {
    const PenaltyOptions none{.kind = "none"};
    SmoothPlant plant = smooth_plant(
        models_, models_.noisy({std::move(member)}, std::move(starts), none), none, lanes);
    plant.penalty = nullptr;
    plant.gives_up_outside = false;
    Unroll unroll(problem_, network->mlp, network->values.data(), nullptr, lanes);
    unroll.forward(plant, steps, Rng(config_.seed).fork("trace"));
    unroll.backward(plant, 0);
  };
  return result;
}

Contender Judging::imitation() {
  if (problem_.spec.has_discrete_action()) return clone_;
  const auto errors = std::make_shared<const Imitation::Errors>(*clone_.make(), problem_);
  random_share_ = static_cast<double>(std::ranges::count(errors->random, true)) /
                  static_cast<double>(errors->random.size());
  const auto make = [this, errors] {
    return std::make_unique<Imitation>(clone_.make(), errors, Rng(config_.seed).fork("imitation"));
  };
  return {make, clone_.trace};
}

double Judging::departure_of(const Contender& contender) const {
  constexpr std::int64_t kRows = 1000;
  const Spec& spec = problem_.spec;
  const std::vector<std::int64_t> rows = thinned(anchors(logs_.learnable, 1, 1), kRows);
  const auto actions_of = [&](Policy& policy) {
    History history(spec, static_cast<int>(rows.size()), policy.window());
    for (int lane = 0; lane < history.lanes(); ++lane) {
      const Start start = start_at(*problem_.logs, rows[lane], policy.window(), 1);
      history.start(lane, start.rows, start.known);
      policy.begin(history, lane);
    }
    Matrix actions(history.lanes(), spec.action_size());
    policy.act(history, actions);
    return actions;
  };
  const Matrix apart = actions_of(*contender.make()) - actions_of(*clone_.make());
  double squares = 0;
  for (int j = 0; j < apart.cols(); ++j) {
    const double range = spec.actions[j].high - spec.actions[j].low;
    if (range > 0) squares += apart.col(j).squaredNorm() / (range * range);
  }
  return std::sqrt(squares / static_cast<double>(apart.size()));
}

// A rung is tied to the clone along its own rollouts, and may stray much further on the logged
// rows.
void Judging::draw_in(graph::Graph& first_rung, const graph::Graph& clone) const {
  const double share =
      Ladder::kTiedRungs.front().departure / 2 / departure_of(contender(first_rung));
  if (share >= 1) return;
  nn::PolicyWeights weights = nn::PolicyWeights::of(first_rung).value();
  std::ranges::transform(
      nn::PolicyWeights::of(clone).value().values, weights.values, weights.values.begin(),
      [&](float from, float to) { return std::lerp(from, to, static_cast<float>(share)); });
  first_rung = graph_of(nn::MlpPolicy(problem_.spec, features_, weights.mlp, weights.values.data()),
                        problem_.spec);
}

void Judging::weigh(Candidates& candidates) const {
  const Starts starts = models_.starts(logs_.split.validation, models_.horizon(),
                                       std::max(problem_.window, doubt_.window()));
  const GainTrial trial(models_, doubt_, starts, kBatchesToChoose, logged_,
                        problem_.hardware.threads);
  // The error of a learned reward is in no interval, and without a map nothing walls it off.
  candidates.wary = models_.outcomes.reward && !models_.region->is_mapped();
  if (candidates.wary && candidates.all.size() > 2)
    draw_in(candidates.all[1].policy, candidates.all[0].policy);
  for (Candidate& candidate : candidates.all) {
    const Contender own = contender(candidate.policy);
    candidate.gain = trial.gain_of(own);
    // Keeping to a limit is worth some reward. Keeping nearer to the data than the logs do is not.
    const double penalty = candidate.gain.penalty;
    candidate.penalty = models_.task.limits.empty() ? std::max(penalty, 0.0) : penalty;
    candidate.departure = departure_of(own);
  }
  // The clone has the baseline's own slopes, so no plant can be aimed at it. Yet where it leaves
  // out random actions it departs from the logs too, and shares the doubt about the next rung.
  double& doubt = candidates.all[0].gain.hostile;
  if (candidates.all.size() > 2)
    doubt = std::max(doubt, random_share_ * candidates.all[1].gain.hostile);
}

void Judging::judge(const std::shared_ptr<const Controller>& controller, const graph::Graph& policy,
                    const Candidates& candidates, const Incumbent& incumbent,
                    RunWriter& writer) const {
  const int threads = problem_.hardware.threads;
  const Contender bare = contender(policy);
  const Contender ours = deployed(controller, bare);
  const std::shared_ptr<const Controller> rival = incumbent.before(*controller);
  const int reach = std::max({controller->window(), doubt_.window(), rival ? rival->window() : 1,
                              logged_.make()->window()});
  const Starts starts = GainTrial::hand_overs(models_, logs_.split.test, reach);
  const GainTrial with_logs(models_, doubt_, starts, kBatchesToJudge, logged_, threads);
  Gain over_logs = with_logs.gain_over_logs(ours);
  // An incumbent wrote the latest logs as a rule, so the clone's slopes stand in for its own.
  std::optional<GainTrial> with_rival;
  if (rival)
    with_rival.emplace(models_, doubt_, starts, kBatchesToJudge, deployed(rival, clone_), threads);
  Gain gain = rival ? with_rival->gain_of(ours) : over_logs;
  // Two controllers can differ by less than the logs can check the models to.
  if (rival) gain.unseen = std::max(gain.unseen, over_logs.sampling);

  RunReport& report = writer.report;
  bool is_fleeting = fleeting_action(report.model->responses, models_, logs_.learnable).has_value();
  // A model with too short a window cannot show that an effect fades.
  if (!is_fleeting && !problem_.spec.targets.empty()) {
    const auto action =
        fleeting_action(input_responses(*doubt_.mended(), *models_.logs, logs_.learnable), models_,
                        logs_.learnable);
    if (action) judge_fleeting(*action, report.verdict);
    is_fleeting = action.has_value();
  }
  if (is_fleeting || rules_out_models(report.verdict))
    gain.worst_reward = over_logs.worst_reward = models_.rewards.worst;
  const Evaluation result(models_, logs_.split, ours, clone_, over_logs, threads);
  result.judge(models_, logs_.split, config_.agent.traits, report.verdict);
  judge_gain(over_logs, report.verdict);
  if (rival) {
    judge_against(incumbent.is_named() ? Rival::named_incumbent : Rival::earlier_run, gain,
                  report.verdict);
  }
  // Logs that hold a test earn less than the loops do without it.
  if (todays_loops_ && problem_.spec.setpoints.empty()) {
    const Starts longer = GainTrial::hand_overs(models_, logs_.split.test,
                                                std::max(reach, todays_loops_->make()->window()));
    const GainTrial trial(models_, doubt_, longer, kBatchesToJudge / 2, *todays_loops_, threads);
    judge_against(Rival::todays_loops, trial.gain_of(ours), report.verdict);
  }
  candidates.judge(report.verdict);
  Json& score = writer.summary["score"] = result.json();
  score["gain_per_step"] = gain;
  score["gain_per_step"]["over"] = rival ? "incumbent" : "logs";
  score["gain_over_logs_per_step"] = over_logs;
  writer.summary["candidates"] = candidates.json();

  SignOff sign_off{.replaced = rival ? "the incumbent" : "the logged controller",
                   .interval = logs_.data->interval,
                   .gain = {gain.mean, gain.low(), gain.high()},
                   .baseline = gain.baseline,
                   .candidates = candidates.rows()};
  run_sign_off_trials(models_, rival ? *with_rival : with_logs, ours, *bare.make(), sign_off);
  report.scores = {result.policy_score, result.clone_score};
  report.paths = result.paths;
  report.headlines.insert(report.headlines.begin(),
                          {{"Estimated return", report::number(result.policy_score.mean_return),
                            fmt::format("over {} steps in the world model", result.steps)},
                           {"Gain a step over " + sign_off.replaced, report::number(gain.mean),
                            fmt::format("95% interval {} to {}", report::number(gain.low()),
                                        report::number(gain.high()))},
                           {"Leaves the data", report::percent(result.avoidable_entry_rate),
                            "of rollouts that could have stayed"}});
  report.sign_off = std::make_shared<const SignOff>(std::move(sign_off));
  report.step_responses = step_responses(models_, logs_.split, *ours.make());
  judge_tracking(report.step_responses, report.spec, report.verdict);
  if (!report.step_responses.empty())
    writer.summary["step_responses"] = json_of(report.step_responses, report.spec);
  report.notes.emplace_back("Returns and responses are the world model's estimates.");
}

}  // namespace inlier
