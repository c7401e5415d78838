#include "inlier/envs/process_plant.hpp"

#include <algorithm>

#include "inlier/core/error.hpp"

// A plant's state is the process's own, then its upsets, then the actions of the last delay + 1
// steps, oldest first.
namespace inlier {
namespace {

constexpr int kSettlingSteps = 300;

void require_one_each(const char* key, const std::vector<double>& values, const Spec& spec) {
  if (values.empty() || values.size() == spec.actions.size()) return;
  throw InputError("env.{}: expected one number for each action, which makes {}, not {}.", key,
                   spec.actions.size(), values.size());
}

}  // namespace

void ProcessPlant::Options::keys(Keys& key) {
  key("steps", steps, "Steps in an episode").at_least(1).at_most(1e6);
  key("noise", noise, "Scales the upsets and the sensors' noise and rounding")
      .at_least(0)
      .at_most(10);
  key("ambient", ambient, "Kelvin added to the room, the feed or the water supply")
      .at_least(-50)
      .at_most(50);
  key("gain", gain, "Scales the actuators' effect").at_least(0.1).at_most(3);
  key("rest", rest, "The actions under which it rests before an episode; random if empty");
  key("excitation", excitation,
      "Scales the logging controller's dither and moves; 0 is a fixed controller")
      .at_least(0)
      .at_most(100);
  key("low", low, "The lowest operating point of each of its loops").at_least(0).at_most(1e3);
  key("high", high, "The highest").at_least(0).at_most(1e3);
}

ProcessPlant::ProcessPlant(Process process, Options options)
    : process_(std::move(process)), options_(std::move(options)) {
  require_one_each("rest", options_.rest, spec());
  require_one_each("low", options_.low, spec());
  require_one_each("high", options_.high, spec());
  for (int j = 0; j < spec().action_size(); ++j) {
    const Variable& action = spec().actions[j];
    if (!options_.rest.empty()) {
      const double held = options_.rest[j];
      if (held < action.low || held > action.high) {
        throw InputError("env.rest: {} must be from {} to {}, not {}.", action.name, action.low,
                         action.high, held);
      }
      process_.resting[j] = {held, held};
    }
    Loop& loop = process_.loops[j];
    if (!options_.low.empty()) loop.low = options_.low[j];
    if (!options_.high.empty()) loop.high = options_.high[j];
    if (loop.low > loop.high) {
      throw InputError("env.low: the range of {} would run from {} down to {}.",
                       spec().observations[loop.observation].name, loop.low, loop.high);
    }
  }
}

std::vector<double> ProcessPlant::start(std::int64_t /*episode*/, Rng& rng) const {
  std::vector<double> held;
  held.reserve(process_.resting.size());
  for (const auto& [low, high] : process_.resting) held.push_back(rng.uniform(low, high));
  std::vector<double> state = process_.cold;
  const std::vector<double> calm(process_.upsets.size());
  for (int step = 0; step < kSettlingSteps; ++step) {
    process_.advance(state, {held, calm, options_.ambient, options_.gain});
  }
  for (const Process::Upset& upset : process_.upsets) {
    state.push_back(options_.noise * upset.deviation * rng.normal());
  }
  for (int step = 0; step <= process_.delay; ++step) {
    state.insert(state.end(), held.begin(), held.end());
  }
  return state;
}

double ProcessPlant::step(std::span<double> state, std::span<const float> action, Rng& rng) const {
  const std::span<double> own = state.first(process_.cold.size());
  const std::span<double> upsets = state.subspan(own.size(), process_.upsets.size());
  const std::span<double> pipe = state.subspan(own.size() + upsets.size());
  const int actions = spec().action_size();

  std::shift_left(pipe.begin(), pipe.end(), actions);
  for (int j = 0; j < actions; ++j) {
    const Variable& bounds = spec().actions[j];
    pipe.last(actions)[j] = std::clamp<double>(action[j], bounds.low, bounds.high);
  }
  const double earned = process_.reward(own);
  process_.advance(own, {pipe.first(actions), upsets, options_.ambient, options_.gain});
  for (std::size_t i = 0; i < upsets.size(); ++i) {
    const auto [deviation, memory] = process_.upsets[i];
    upsets[i] *= memory;
    if (options_.noise == 0) continue;
    upsets[i] += options_.noise * deviation * std::sqrt(1 - memory * memory) * rng.normal();
  }
  return earned;
}

void ProcessPlant::observe(std::span<const double> state, Rng& rng, std::span<float> out) const {
  for (std::size_t i = 0; i < out.size(); ++i) {
    double reading = state[i];
    if (options_.noise > 0)
      reading += options_.noise * process_.sensors[i].deviation * rng.normal();
    const double resolution = options_.noise * process_.sensors[i].resolution;
    if (resolution > 0) reading -= std::remainder(reading, resolution);
    out[i] = static_cast<float>(reading);
  }
}

std::unique_ptr<LoggingController> ProcessPlant::controller() const {
  return pi_controller(spec(), process_.loops, options_.excitation);
}

}  // namespace inlier
