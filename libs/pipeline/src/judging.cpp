#include "judging.hpp"

#include "inlier/agents/imitation.hpp"
#include "inlier/agents/ladder.hpp"
#include "inlier/controller/graph_policy.hpp"
#include "inlier/controller/running_controller.hpp"
#include "inlier/report/text.hpp"
#include "inlier/train/experience.hpp"
#include "inlier/verdict/evaluation.hpp"
#include "inlier/verdict/fleeting_action.hpp"
#include "inlier/verdict/judge_gain.hpp"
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
  const std::optional<graph::Graph> loops = logs.today.policy(problem.spec);
  logged_ = loops ? Contender{contender(*loops).make, clone_.trace} : imitation();
  if (loops) tested_loops_ = retested(logged_);
}

// Nothing unless it is a plain network of this problem's features.
std::optional<nn::PolicyWeights> Judging::network_in(const graph::Graph& policy) const {
  if (window_of(policy) != problem_.window) return std::nullopt;
  std::optional<nn::PolicyWeights> network = nn::PolicyWeights::of(policy);
  const bool same_features = network &&
                             network->mlp.hidden.front().weights.rows == features_.size() &&
                             policy.weights().tensor("features_spread").bytes ==
                                 features_.weights().tensor("features_spread").bytes;
  return same_features ? network : std::nullopt;
}

Contender Judging::contender(const graph::Graph& policy) const {
  const std::optional<nn::PolicyWeights> found = network_in(policy);
  if (!found) {
    return {[this, kept = std::make_shared<const graph::Graph>(policy)] {
      return std::make_unique<GraphPolicy>(kept, problem_.spec);
    }};
  }
  const auto network = std::make_shared<const nn::PolicyWeights>(*found);
  Contender result{[this, network] {
    return std::make_unique<nn::MlpPolicy>(problem_.spec, features_, network->mlp,
                                           network->values.data());
  }};
  // Slopes through a choice of levels are good enough to learn from, but not to prove a gain by.
  if (!has_slopes(models_) || problem_.spec.has_discrete_action()) return result;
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

Contender Judging::imitation() const {
  const auto errors = std::make_shared<const Imitation::Errors>(*clone_.make(), problem_);
  const auto make = [this, errors] {
    return std::make_unique<Imitation>(clone_.make(), errors, Rng(config_.seed).fork("imitation"));
  };
  return {make, clone_.trace};
}

Contender Judging::retested(const Contender& loops) const {
  return {[this, make = loops.make, additions = Retested::additions(*loops.make(), problem_)] {
    return std::make_unique<Retested>(make(), additions, problem_.spec,
                                      Rng(config_.seed).fork("imitation"));
  }};
}

double Judging::departure_of(const graph::Graph& bold, const graph::Graph& clone) const {
  constexpr std::int64_t kRows = 1000;
  const Spec& spec = problem_.spec;
  const std::vector<std::int64_t> rows = thinned(Anchors(logs_.learnable, 1, 1), kRows);
  const auto actions_of = [&](Policy& policy) {
    History history(spec, static_cast<int>(rows.size()), policy.window());
    for (int lane = 0; lane < history.lanes(); ++lane) {
      const Start start = start_at(*problem_.logs, rows[lane], policy.window(), 1);
      history.start(lane, start.rows, start.known);
    }
    Matrix actions(history.lanes(), spec.action_size());
    policy.act(history, actions);
    return actions;
  };
  const Matrix apart = actions_of(*contender(bold).make()) - actions_of(*contender(clone).make());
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
  const double share = Ladder::kTiedRungs.front().departure / 2 / departure_of(first_rung, clone);
  if (share >= 1) return;
  nn::PolicyWeights weights = nn::PolicyWeights::of(first_rung).value();
  std::ranges::transform(
      nn::PolicyWeights::of(clone).value().values, weights.values, weights.values.begin(),
      [&](float from, float to) { return std::lerp(from, to, static_cast<float>(share)); });
  first_rung = graph_of(nn::MlpPolicy(problem_.spec, features_, weights.mlp, weights.values.data()),
                        problem_.spec);
}

GainTrial Judging::validation_trial(const Contender& baseline) const {
  const Starts starts =
      models_.starts(logs_.split.validation, models_.horizon(),
                     std::max({problem_.window, doubt_.window(), baseline.make()->window()}));
  return {models_, doubt_, starts, kBatchesToChoose, baseline, problem_.hardware.threads};
}

bool Judging::clone_beats(const graph::Graph& mean) const {
  const Gain gain = validation_trial(contender(mean)).gain_of(clone_);
  return gain.low() > std::max(gain.penalty, 0.0);
}

void Judging::weigh(Candidates& candidates) const {
  const GainTrial trial = validation_trial(logged_);
  // The error of a learned reward is in no interval, and without a map nothing walls it off.
  candidates.wary = models_.outcomes.reward && !models_.region->is_mapped();
  candidates.confounded = actions_in(logs_.verdict) == ModelDoubt::Actions::confounded;
  if (candidates.wary && candidates.all.size() > 2 && !problem_.spec.has_discrete_action())
    draw_in(candidates.all[1].policy, candidates.all[0].policy);
  // Without a map the penalty is no wall, and the doubt about the models prices the way outside.
  const bool only_guides =
      !models_.region->is_mapped() && !candidates.wary && config_.penalty.kind == "graded";
  for (Candidate& candidate : candidates.all) {
    candidate.gain = trial.gain_of(contender(candidate.policy));
    // Keeping to a limit is worth some reward. Keeping nearer to the data than the logs do is not.
    const double penalty = candidate.gain.penalty;
    candidate.penalty = !models_.task.limits.empty() ? penalty
                        : only_guides                ? 0
                                                     : std::max(penalty, 0.0);
    candidate.departure = departure_of(candidate.policy, candidates.all.front().policy);
  }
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
  const Gain in_the_model = with_logs.gain_of(ours);
  Gain over_logs = with_logs.over_logs(in_the_model, tested_loops_);
  // An incumbent wrote the latest logs as a rule, so the clone's slopes stand in for its own.
  std::optional<GainTrial> with_rival;
  if (rival)
    with_rival.emplace(models_, doubt_, starts, kBatchesToJudge, deployed(rival, clone_), threads);
  Gain gain = rival ? with_rival->gain_of(ours) : over_logs;
  if (rival) gain.doubt_no_less_than(over_logs);

  RunReport& report = writer.report;
  bool is_fleeting = fleeting_action(report.model->responses, models_, logs_.learnable).has_value();
  if (const auto action =
          is_fleeting ? std::nullopt : fleeting_action(doubt_, models_, logs_.learnable)) {
    judge_fleeting(*action, report.verdict);
    is_fleeting = true;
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
  if (tested_loops_ && in_the_model.mean < over_logs.mean)
    judge_against(Rival::todays_loops, in_the_model, report.verdict);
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
