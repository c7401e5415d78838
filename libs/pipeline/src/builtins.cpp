#include "inlier/pipeline/builtins.hpp"

#include "inlier/agents/register.hpp"
#include "inlier/density/register.hpp"
#include "inlier/envs/learned_pendulum.hpp"
#include "inlier/envs/register.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/lstm_model.hpp"
#include "inlier/world_model/register.hpp"

namespace inlier {
namespace {

using namespace std::string_view_literals;

// Built in, so that an installed program needs no file beside it.
constexpr std::string_view kPendulumDynamics =
#include "pendulum_dynamics.inc"
    ;

}  // namespace

Registry builtins() {
  Registry registry;
  register_agents(registry);
  register_densities(registry);
  register_environments(registry);
  register_world_models(registry);
  registry.environments.add<LearnedPendulumOptions>(
      "learned-pendulum",
      "The world model in models/pendulum, fitted to the density-guided paper's logs",
      [](const LearnedPendulumOptions& options, int lanes) {
        static const Ensemble shipped =
            Ensemble::from_export(Archive::parse(kPendulumDynamics, "the built-in model"));
        return make_learned_pendulum(
            mean_of({shipped.members.begin(), shipped.members.end()}, shipped.spec), options,
            lanes);
      });
  registry.agents.mark_built_in();
  registry.densities.mark_built_in();
  registry.environments.mark_built_in();
  registry.world_models.mark_built_in();
  return registry;
}

}  // namespace inlier
