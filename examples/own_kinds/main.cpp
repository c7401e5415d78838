// The whole inlier program, with one more plant, density and world model.
#include <inlier/cli/cli.hpp>
#include <inlier/envs/register.hpp>

#include "bell.hpp"
#include "lag.hpp"
#include "tank.hpp"

int main(int argc, char** argv) {
  inlier::Registry registry = inlier::builtins();
  inlier::add_plant<Tank>(registry, "tank", "A tank that a pump fills and a hole drains");
  registry.densities.add<Bell>("bell", "One Gaussian, with independent axes");
  registry.world_models.add<Lag>("lag", "Least squares on a few lags");
  return inlier::cli::run(argc, argv, registry);
}
