#include "inlier/envs/equipment_plant.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/task/forecasts.hpp"

// A plant's state is the number of its step, then its episode's disturbances, then its own.
namespace inlier {

Vector slow_noise(int count, double deviation, double memory, Rng& rng) {
  Vector values(count);
  double value = deviation * rng.normal();
  for (float& out : values) {
    out = static_cast<float>(value);
    value = memory * value + deviation * std::sqrt(1 - memory * memory) * rng.normal();
  }
  return values;
}

void EquipmentPlant::Options::keys(Keys& key) {
  constexpr int kFurthest = 1024;
  key("steps", steps, "Steps in an episode").at_least(1).at_most(1e5);
  Json given = Json::object();
  key("ahead", given, R"(The steps for which each disturbance is known, as in {"price": 96})");
  const auto fits = [](const Json& count) {
    return count.is_number_integer() && count >= 0 && count <= kFurthest;
  };
  if (!given.is_object() || !std::ranges::all_of(given, fits)) {
    throw InputError(R"({}: give each name from 0 to {} steps, as in {{"price": 96}}.)",
                     key.path_of("ahead"), kFurthest);
  }
  given.get_to(ahead);
}

EquipmentPlant::EquipmentPlant(Equipment equipment, const Options& options)
    : equipment_(std::move(equipment)) {
  Spec& own = equipment_.spec;
  for (const auto& [name, steps] : options.ahead) {
    const auto found = std::ranges::find(own.disturbances, name, &Variable::name);
    if (found == own.disturbances.end())
      throw InputError("env.ahead: '{:.80}' is no disturbance of this plant.", name);
    own.look_ahead(static_cast<int>(found - own.disturbances.begin()), steps);
  }
  equipment_.steps = options.steps.value_or(equipment_.steps);
  rows_ = equipment_.steps + 1 + longest_forecast(own);
}

std::vector<double> EquipmentPlant::start(std::int64_t /*episode*/, Rng& rng) const {
  const std::vector<double> own = equipment_.start(rng);
  const Matrix surroundings = equipment_.surroundings(rows_, rng);
  std::vector<double> state = {0};
  state.insert(state.end(), surroundings.data(), surroundings.data() + surroundings.size());
  state.insert(state.end(), own.begin(), own.end());
  return state;
}

// A lane that idles on after its episode meets the last of them.
std::span<const double> EquipmentPlant::disturbances(std::span<const double> state,
                                                     int ahead) const {
  const std::size_t width = spec().disturbances.size();
  return state.subspan(1 + width * std::min(static_cast<int>(state[0]) + ahead, rows_ - 1), width);
}

double EquipmentPlant::step(std::span<double> state, std::span<const float> action,
                            Rng& /*rng*/) const {
  const double earned =
      equipment_.advance(state.subspan(1 + rows_ * spec().disturbances.size()),
                         disturbances(state, 0), action, static_cast<int>(state[0]));
  ++state[0];
  return earned;
}

void EquipmentPlant::observe(std::span<const double> state, Rng& rng, std::span<float> out) const {
  const std::span<const double> own = state.subspan(1 + rows_ * spec().disturbances.size());
  auto at = out.begin();
  for (int j = 0; j < spec().observation_size(); ++j)
    *at++ = static_cast<float>(own[j] + equipment_.noise[j] * rng.normal());
  at = std::ranges::copy(disturbances(state, 0), at).out;
  for (std::size_t j = 0; j < spec().disturbances.size(); ++j) {
    for (int step = 1; step <= spec().disturbances[j].ahead; ++step)
      *at++ = static_cast<float>(disturbances(state, step)[j]);
  }
}

}  // namespace inlier
