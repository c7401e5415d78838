#include <algorithm>
#include <array>

#include "inlier/envs/equipment_plant.hpp"

// Temperatures are in degrees Celsius, heat in kW and prices per kWh. A step lasts 15 minutes, and
// an episode begins at a Monday's midnight.
namespace inlier {
namespace {

constexpr int kHour = 4;
constexpr int kDay = 24 * kHour;
constexpr double kLeast = 30;  // Percent, while it runs.
constexpr double kHottestBuffer = 65;

enum Disturbance : std::uint8_t { kOutside, kSun, kOccupied, kPrice, kTime, kDisturbances };

// The buffer follows a curve of the outside temperature, with hysteresis. The occupants move the
// curve, the hysteresis and the compressor's speed every few hours, and now and then boost it.
class HeatingCurve final : public LoggingController {
 public:
  void act(std::span<const float> state, Rng& rng, std::span<float> action) override {
    constexpr double kStepsBetweenMoves = 5 * kHour;
    constexpr double kBoosts = 0.15;
    if (band_ == 0 || rng.uniform() < 1 / kStepsBetweenMoves) {
      shift_ = rng.uniform(-10, 6) + (rng.uniform() < kBoosts ? rng.uniform(8, 24) : 0);
      band_ = rng.uniform(2, 6);
      speed_ = rng.uniform(20, 100);
    }
    const double wanted = 32.5 - 0.65 * state[2 + kOutside] + 4 * (21.3 - state[0]) + shift_;
    const double error = std::min(wanted, 55.0) - state[1];
    running_ = error > band_ || (running_ && error > -band_);
    action[0] = running_ ? static_cast<float>(std::clamp(speed_ + 2 * error, kLeast, 100.0)) : 0;
  }

 private:
  double shift_ = 0;
  double band_ = 0;
  double speed_ = 0;
  bool running_ = false;
};

// Two dear spells of three hours lie on a cheap night and a middling day.
void set_prices(Matrix& rows, bool moving, Rng& rng) {
  for (int day = 0; day < rows.rows(); day += kDay) {
    const std::array peaks = {moving ? rng.uniform(2, 11) : 7, moving ? rng.uniform(12, 21) : 17};
    const std::array prices = {rng.uniform(0.35, 0.65), rng.uniform(0.35, 0.65)};
    for (int step = day; step < std::min<Eigen::Index>(day + kDay, rows.rows()); ++step) {
      const double hour = rows(step, kTime);
      double price = hour < 6 || hour >= 22 ? 0.10 : 0.22;
      for (int i = 0; i < 2; ++i) {
        if (hour >= peaks[i] && hour < peaks[i] + 3) price = prices[i];
      }
      rows(step, kPrice) = static_cast<float>(price);
    }
  }
}

Matrix surroundings(int count, bool moving_tariff, Rng& rng) {
  Matrix rows(count, static_cast<int>(kDisturbances));
  const Vector fronts = slow_noise(count, 3.5, 1 - 1.0 / (3 * kDay), rng);
  double clearness = 0;
  for (int step = 0; step < count; ++step) {
    const double hour = static_cast<double>(step % kDay) / kHour;
    if (step % kDay == 0) clearness = rng.uniform(0.1, 1);
    const double outside = 3 + fronts[step] + 3 * std::sin((hour - 9) * std::numbers::pi / 12);
    const double sun = 400 * clearness * std::sin((hour - 8) * std::numbers::pi / 8);
    const bool at_work = step / kDay % 7 < 5 && hour >= 8 && hour < 17;
    rows(step, kOutside) = static_cast<float>(outside);
    rows(step, kSun) = hour > 8 && hour < 16 ? static_cast<float>(sun) : 0;
    rows(step, kOccupied) = at_work ? 0 : 1;
    rows(step, kTime) = static_cast<float>(hour);
  }
  set_prices(rows, moving_tariff, rng);
  return rows;
}

// state: the room, the buffer and the walls.
double advance(std::span<double> state, std::span<const double> now, std::span<const float> action,
               int /*step*/) {
  constexpr double kHours = 1.0 / kHour;
  const double room = state[0];
  const double buffer = state[1];
  const double walls = state[2];
  const double electric = 3 * action[0] / 100;
  const double cop =
      std::clamp(0.45 * (buffer + 278) / std::max(buffer - now[kOutside] + 10, 1.0), 1.5, 5.5);
  const double radiated = 0.3 * (buffer - room);
  const double gained = radiated + 1.2 * (walls - room) - 0.2 * (room - now[kOutside]) +
                        0.004 * now[kSun] + 0.3 * now[kOccupied];
  state[0] += kHours * gained / 2;
  state[1] += kHours * (cop * electric - radiated - 0.005 * (buffer - 15)) / 0.93;
  state[1] = std::min(state[1], kHottestBuffer);
  state[2] += kHours * 1.2 * (room - walls) / 12;
  const double discomfort = std::max({(now[kOccupied] > 0 ? 20 : 17) - room, room - 23.5, 0.0});
  return -kHours * (now[kPrice] * electric + 2 * discomfort);
}

}  // namespace

Equipment heat_pump(bool moving_tariff) {
  Variable compressor = Variable::off_or_between("u", 0, kLeast, 100);
  compressor.min_on = kHour;
  return {
      .spec = {.observations = {Variable::between("Ti", 15, 26), Variable::between("Tb", 15, 65)},
               .disturbances = {Variable::between("To", -10, 15), Variable::between("sun", 0, 400),
                                Variable::between("occupied", 0, 1),
                                Variable::between("price", 0.1, 0.65),
                                Variable::between("hour", 0, 24)},
               .actions = {compressor}},
      .steps = 7 * kDay,
      .start =
          [](Rng& rng) {
            const double room = rng.uniform(20.3, 22);
            return std::vector{room, rng.uniform(28, 42), room};
          },
      .surroundings = [moving_tariff](int count,
                                      Rng& rng) { return surroundings(count, moving_tariff, rng); },
      .advance = advance,
      .noise = {0.02, 0.05},
      .controller = [] { return std::make_unique<HeatingCurve>(); }};
}

}  // namespace inlier
