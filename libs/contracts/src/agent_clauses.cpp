#include <nlohmann/json.hpp>

#include "clauses.hpp"
#include "inlier/controller/running_controller.hpp"
#include "inlier/train/rollouts.hpp"
#include "test_problem.hpp"

namespace inlier::contracts {
namespace {

using Recipe = Registry::Agents::Recipe;

constexpr int kSteps = 100;
constexpr int kLongestWarmUp = 1 << 17;
constexpr int kLanes = 16;

// An agent and the problem that it may refer to.
struct Trainee {
  explicit Trainee(const Recipe& recipe, std::uint64_t seed = 1, Problem given = logs_problem())
      : problem(std::move(given)) {
    problem.discount = recipe.discount;
    agent = recipe.make(problem, Rng(seed));
  }

  [[nodiscard]] bool done() const { return agent->progress().done >= agent->progress().total; }
  [[nodiscard]] Archive weights() const {
    return graph_of(agent->policy(), problem.spec).to_archive();
  }

  void advance(int steps) {
    Metrics metrics;
    for (int step = 0; step < steps && !done(); ++step) agent->step(metrics);
  }

  // Goes on past any warm-up, so that the checks cover learning.
  Trainee& learn() {
    const Archive untrained = weights();
    for (int steps = 1; !done() && weights() == untrained; steps *= 2) {
      require(steps <= kLongestWarmUp, "{} steps leave its policy unchanged", steps - 1);
      advance(steps);
    }
    advance(kSteps);
    return *this;
  }

  Problem problem;
  std::unique_ptr<Agent> agent;
};

void seed_decides(const Recipe& recipe) {
  const Archive first = Trainee(recipe).learn().weights();
  require(first == Trainee(recipe).learn().weights(),
          "one seed gives two policies. Draw every random number from the Rng that it is given");
  // A planner has nothing to learn, and so perhaps nothing to draw.
  Trainee other(recipe, 2);
  require(other.agent->progress().total <= 1 || first != other.learn().weights(),
          "two seeds give the same policy");
}

void resumes(const Recipe& recipe) {
  Trainee unbroken(recipe);
  Trainee resumed(recipe);
  transfer(*unbroken.learn().agent, *resumed.agent);
  unbroken.advance(kSteps);
  resumed.advance(kSteps);
  require(resumed.weights() == unbroken.weights() &&
              resumed.agent->progress().done == unbroken.agent->progress().done &&
              Checkpoint::save(*resumed.agent) == Checkpoint::save(*unbroken.agent),
          "it takes another path once resumed. List all that step() changes in checkpoint()");
}

// NaN counts as different.
void require_same(const Spec& spec, ConstRows exported, ConstRows own, const char* method) {
  for (int j = 0; j < spec.action_size(); ++j) {
    const Variable& action = spec.actions[j];
    const double gap = (exported.col(j) - own.col(j)).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
    require(gap <= 1e-5 * (action.high - action.low),
            "'{}' from the exported {} is {:.3g} away from the policy's own. They must agree, "
            "within the action's bounds",
            action.name, method, gap);
  }
}

void require_faithful_export(const Trainee& trainee) {
  const Problem& problem = trainee.problem;
  const Spec& spec = problem.spec;
  Policy& policy = trainee.agent->policy();
  const auto controller =
      std::make_shared<const Controller>(Controller::around(graph_of(policy, spec), spec));
  DeployedPolicy exported(controller);

  // Some of these starts have a full history, and some have none.
  const std::unique_ptr<Environment> environment = problem.environment(kLanes);
  History history(spec, kLanes, std::max(problem.window, policy.window()));
  Rng rng(1);
  for (int lane = 0; lane < kLanes; ++lane) {
    environment->reset(lane, rng, history);
    policy.begin(history, lane);
    exported.begin(history, lane);
  }
  Matrix own(kLanes, spec.action_size());
  Matrix theirs = own;
  policy.act(history, own);
  exported.act(history, theirs);
  require_same(spec, theirs, own, "act()");

  const auto plant = plant_problem().environment(1);
  const Matrix path = roll_out(*plant, 1, policy, rng, Paths::kept).front().path;
  RunningController running(controller);
  RunningController::State state = running.fresh_state();
  Eigen::RowVectorXd action(spec.action_size());
  for (int step = 0; step < 2 * problem.window; ++step) {
    const Eigen::RowVectorXd readings = path.row(step).head(spec.state_size()).cast<double>();
    running.step(state, row_span(readings, 0), row_span(action, 0));
    require_same(spec, action.cast<float>(), path.row(step).tail(spec.action_size()), "forward()");
  }
}

void exports(const Recipe& recipe) { require_faithful_export(Trainee(recipe).learn()); }

void learns_online_or_refuses(const Recipe& recipe) {
  std::optional<Trainee> trainee;
  try {
    trainee.emplace(recipe, 1, plant_problem());
  } catch (const InputError&) {
    return;
  }
  require_faithful_export(trainee->learn());
}

}  // namespace

Json choices_of(const Recipe& recipe) { return Trainee(recipe).agent->choices(); }

std::vector<Clause<Registry::Agents>> agent_clauses() {
  return {{"the seed decides every byte", seed_decides},
          {"resumed equals unbroken", resumes},
          {"the export acts as the policy does", exports},
          {"without logs it learns on-line or refuses", learns_online_or_refuses}};
}

}  // namespace inlier::contracts
