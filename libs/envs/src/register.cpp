#include "inlier/envs/register.hpp"

#include "inlier/envs/doya_pendulum.hpp"
#include "inlier/envs/equipment_plant.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/envs/process_plant.hpp"
#include "inlier/envs/steam_heater.hpp"

namespace inlier {
namespace {

void add_process(Registry& registry, const std::string& name, const std::string& summary,
                 Process (*process)()) {
  using Options = ProcessPlant::Options;
  registry.environments.add<Options>(name, summary, [process](const Options& options, int lanes) {
    return simulate(std::make_shared<ProcessPlant>(process(), options), lanes);
  });
}

void add_equipment(Registry& registry, const std::string& name, const std::string& summary,
                   Equipment (*equipment)()) {
  using Options = EquipmentPlant::Options;
  registry.environments.add<Options>(name, summary, [equipment](const Options& options, int lanes) {
    return simulate(std::make_shared<EquipmentPlant>(equipment(), options), lanes);
  });
}

struct HeatPumpOptions {
  EquipmentPlant::Options plant;
  std::string tariff = "fixed";

  void keys(Keys& key) {
    plant.keys(key);
    key("tariff", tariff, "Whether the dear hours are fixed, or moving from day to day")
        .one_of({"fixed", "moving"});
  }
};

}  // namespace

void register_environments(Registry& registry) {
  add_plant<Pendulum>(registry, "pendulum", "Gymnasium's Pendulum-v1");
  add_plant<DoyaPendulum>(registry, "doya-pendulum", "The swing-up of the GMM Q-learning paper");
  add_process(registry, "two-heaters", "Coupled heaters behind slow, coarse sensors", two_heaters);
  add_process(registry, "reactor", "A tank whose yield rises with heat until it runs away",
              reactor);
  add_process(registry, "four-tanks", "Eight levels and temperatures, three delayed actions",
              four_tanks);
  add_plant<SteamHeater>(registry, "steam-heater", "A heater under a sluggish, fixed PI loop");
  add_equipment(registry, "wet-well", "Two on/off pumps under a daily inflow", wet_well);
  registry.environments.add<HeatPumpOptions>(
      "heat-pump", "A house on a tariff, heated for at least an hour at 30 to 100%",
      [](const HeatPumpOptions& options, int lanes) {
        return simulate(
            std::make_shared<EquipmentPlant>(heat_pump(options.tariff == "moving"), options.plant),
            lanes);
      });
  add_equipment(registry, "aeration-basin", "Two on/off blowers, a valve and a slow analyser",
                aeration_basin);
}

}  // namespace inlier
