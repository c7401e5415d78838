#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inlier/controller/running_controller.hpp"

namespace inlier {

/// The alarms of a live link. They add to the controller's own Alarm bits.
enum LinkAlarm : std::uint16_t {
  kNoAnswer = 256,      ///< The plant did not answer in time, or its program has stopped.
  kNotFollowed = 512,   ///< What was applied is not what was commanded.
  kBeyondLimit = 1024,  ///< An observation lies beyond its limit.
};

/// The plant's signals and their limits, in the log's own units.
struct LivePlant {
  struct Range {
    double low = -HUGE_VAL;
    double high = HUGE_VAL;
    [[nodiscard]] bool holds(double value) const { return value >= low && value <= high; }
  };
  struct Input {
    std::string name;
    Range valid;
    Range limit;
    bool angle = false;  ///< Its limit applies once it is wrapped.
    std::function<Range(const std::vector<double>& inputs)> schedule;  ///< In place of `limit`.
  };
  struct Action {
    std::string name;
    Range bounds;
    double max_change = HUGE_VAL;
    std::optional<Variable> discrete;  ///< Its bands and rest times, if it has any.
  };

  std::vector<Input> inputs;
  std::vector<Action> actions;
};

/// Decides, step by step, whether to act on a live plant, and what may be written to it. It knows
/// no protocol and no clock. docs/guides/live.md states its rules.
class Supervisor {
 public:
  /// Steps over which the commands go from what the plant applied to what the policy wants.
  static constexpr int kTakeOverSteps = 5;
  /// Steps in a row that may pass with no exchange, or no change of the plant's pulse.
  static constexpr int kMostMissed = 2;
  /// The heartbeat wraps to 0 after this, so it fits a signed 16-bit register.
  static constexpr int kMostHeartbeat = 32767;

  enum class Mode : std::uint8_t {
    shadow,   ///< Nothing is ever written.
    standby,  ///< Asked to act, while today's controller has the plant.
    control,
    test,
    finished,  ///< For good: the plan was played to its end, or stop() was called.
    aborted,   ///< For good: the plan was cut short.
  };
  enum class Write : std::uint8_t { nothing, release, commands };

  /// [steps][m]: what to add to today's controller's output.
  using Plan = std::vector<std::vector<double>>;

  /// One reading of the plant. A value that has failed is not a number.
  struct Scan {
    std::vector<double> inputs;
    std::vector<double> applied;  ///< [m]: what the actuators have now.
    std::vector<double> base;     ///< [m]: today's controller's output. Only a plan needs it.
    double enable = 0;            ///< The plant allows commands while this is 1.
    std::optional<double> pulse;  ///< Changes at each step while the plant's program runs.
  };

  struct Step {
    Mode mode = Mode::shadow;
    Write write = Write::nothing;
    /// [m]: the commands. Where there are none, what the policy would do, or not numbers.
    std::vector<double> actions;
    int heartbeat = 0;  ///< It goes with every write.
    int alarms = 0;
    std::string remark;  ///< The alarms, and why it does not act, in words.
    std::vector<double> inputs;
    /// [m]: what was applied from the step before until this one. Empty at the first.
    std::vector<double> applied_before;
  };

  /// `controller` may be null, except for control.
  static Supervisor shadowing(LivePlant plant, const std::shared_ptr<const Controller>& controller);
  static Supervisor controlling(LivePlant plant,
                                const std::shared_ptr<const Controller>& controller);
  /// Every action must have finite bounds.
  static Supervisor testing(LivePlant plant, const std::shared_ptr<const Controller>& controller,
                            Plan plan);

  /// Call one of these two once an interval: miss() where there is no scan in time.
  Step step(Scan scan);
  Step miss();
  /// The last step's write was late and left out, or was not confirmed.
  void undelivered();
  /// Gives the plant back for good. A last scan completes the last step.
  Step stop(const std::optional<Scan>& scan);

 private:
  // A step whose action is known only at the next scan.
  struct Pending {
    std::vector<double> inputs;
    std::vector<double> applied;
    std::vector<double> commands;  // Empty if none arrived.
    bool reads_back = false;
    bool falls_back = false;
    bool healthy = false;
    bool delivered = true;
  };

  Supervisor(LivePlant plant, const std::shared_ptr<const Controller>& controller, Mode mode,
             Plan plan);

  [[nodiscard]] bool in_charge() const { return mode_ == Mode::control || mode_ == Mode::test; }
  [[nodiscard]] Scan blank_scan() const;
  bool is_frozen(const Scan& scan);
  Step complete_pending(const Scan& scan);
  std::string judge(const Scan& scan, Step& step);
  [[nodiscard]] std::string reason_to_give_back(const Scan& scan, int alarms) const;
  [[nodiscard]] std::string reason_to_wait(const Scan& scan, int alarms) const;
  void give_back(std::string reason);
  [[nodiscard]] std::vector<double> commands(const Scan& scan,
                                             const std::vector<double>& wanted) const;
  [[nodiscard]] double legal_command(std::size_t action, double wanted, double now) const;
  [[nodiscard]] Step concluded(Step step, const std::string& failed) const;

  LivePlant plant_;
  std::optional<RunningController> running_;
  RunningController::State state_;
  Plan plan_;
  Mode mode_;
  std::string reason_;
  std::optional<Pending> pending_;
  std::map<std::size_t, std::vector<float>> applied_;  // Each discrete action's last values.
  std::int64_t steps_in_charge_ = 0;
  std::int64_t missed_ = 0;
  std::int64_t pulse_still_ = 0;
  double pulse_ = NAN;
  int heartbeat_ = 0;
};

/// The mode's own name.
std::string_view to_string(Supervisor::Mode mode);

}  // namespace inlier
