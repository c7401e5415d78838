#include "inlier/export/vectors.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "inlier/controller/running_controller.hpp"
#include "inlier/core/rng.hpp"
#include "inlier/export/model_graph.hpp"
#include "printing.hpp"

namespace inlier::exports {
namespace {

using Signal = Nameplate::Signal;
using Row = std::vector<double>;

constexpr int kMostColumnsTried = 6;

// The prefix also keeps a spreadsheet from taking a name for a formula.
std::string headings(const char* prefix, std::span<const Signal> signals) {
  std::string text;
  for (const Signal& signal : signals) {
    text += fmt::format(",\"{}", prefix);
    for (const char letter : one_line(signal.name)) text.append(letter == '"' ? 2 : 1, letter);
    text += '"';
  }
  return text;
}

// The nearest value that every target takes exactly.
double representable(double value, const Signal& signal) {
  return static_cast<float>(value - signal.offset) + signal.offset;
}

std::string cells(std::span<const double> values, std::span<const Signal> signals) {
  std::string text;
  for (std::size_t j = 0; j < values.size(); ++j) {
    text += signals[j].offset == 0 ? fmt::format(",{}", static_cast<float>(values[j]))
                                   : fmt::format(",{}", values[j]);
  }
  return text;
}

// Plays cases to the evaluator, and writes a row for each step.
class Recorder {
 public:
  explicit Recorder(const std::shared_ptr<const Controller>& controller)
      : running_(controller),
        spec_(controller->spec),
        inputs_(controller->nameplate.inputs),
        actions_(controller->nameplate.actions) {
    text = "case,restart,automatic" + headings("in_", inputs_) + headings("manual_", actions_) +
           headings("out_", actions_) + ",alarms";
    for (int i = 0; i < controller->state_size(); ++i) text += fmt::format(",next_state_{}", i);
    text += '\n';
  }

  // A case begins where the logs cover the plant, if such a place can be found.
  void begin(std::string name) {
    constexpr int kTries = 200;
    name_ = std::move(name);
    is_first_ = true;
    state_ = running_.fresh_state();
    forced.clear();
    level.resize(inputs_.size());
    action.resize(actions_.size());
    for (int tries = 0; tries < kTries; ++tries) {
      for (int j = 0; j < std::ssize(inputs_); ++j) level[j] = typical(j, inputs_[j]);
      if (running_.in_data(level).value_or(true)) break;
    }
    for (int j = 0; j < std::ssize(actions_); ++j)
      action[j] = typical(spec_.state_size() + j, actions_[j]);
  }

  void manual(int steps) {
    for (int i = 0; i < steps; ++i) step(false);
  }
  void automatic(int steps) {
    for (int i = 0; i < steps; ++i) step(true);
  }

  std::string text;
  Row level;                     // What the readings scatter around.
  std::map<int, double> forced;  // Readings that have this value instead.
  Row action;                    // What the plant has, and keeps in manual.
  int alarms = 0;

 private:
  double typical(int column, const Signal& signal) {
    const Variable& variable = spec_.column(column);
    const double value = variable.mean + 0.5 * variable.deviation * rng_.normal();
    return std::min(std::max(value + signal.offset, signal.min), signal.max);
  }

  void step(bool is_automatic) {
    constexpr double kNoise = 0.002;  // Deviations. Enough that no sensor seems stuck.
    Row readings = level;
    for (int j = 0; j < std::ssize(inputs_); ++j) {
      if (j < spec_.measured_size())
        readings[j] += kNoise * spec_.column(j).deviation * rng_.normal();
      readings[j] = representable(forced.contains(j) ? forced[j] : readings[j], inputs_[j]);
    }
    for (std::size_t j = 0; j < action.size(); ++j)
      action[j] = representable(action[j], actions_[j]);
    const Row manual = action;
    if (is_automatic) {
      alarms = running_.step(state_, readings, action);
    } else {
      alarms = running_.status(state_, readings);
      running_.observe(state_, readings, manual);
    }
    text += fmt::format("{},{:d},{:d}{}{}{},{},{}\n", name_, std::exchange(is_first_, false),
                        is_automatic, cells(readings, inputs_), cells(manual, actions_),
                        cells(action, actions_), alarms, fmt::join(state_, ","));
  }

  RunningController running_;
  const Spec& spec_;
  const std::vector<Signal>& inputs_;
  const std::vector<Signal>& actions_;
  Rng rng_{1};
  std::string name_;
  bool is_first_ = true;
  RunningController::State state_;
};

void record_healthy_cases(Recorder& cases, const Controller& controller) {
  constexpr int kHandOvers = 4;
  cases.begin("cold start");
  cases.automatic(3);
  for (int i = 1; i <= kHandOvers; ++i) {
    cases.begin(fmt::format("hand-over {}", i));
    for (const int watched : {4, 2}) {
      cases.manual(watched);
      cases.automatic(2);
    }
  }
  if (controller.spec.targets.empty()) return;
  cases.begin("hand-over at the targets");
  const std::vector<Signal>& inputs = controller.nameplate.inputs;
  for (const Target& target : controller.spec.targets) {
    const double source = cases.level[target.source] - inputs[target.source].offset;
    cases.level[target.observation] =
        target.offset + target.slope * source + inputs[target.observation].offset;
  }
  cases.manual(4);
  cases.automatic(3);
}

void record_failures(Recorder& cases, const Controller& controller) {
  constexpr int kLongestHold = 100;
  const Nameplate& nameplate = controller.nameplate;
  const auto fail = [&](const std::string& name, int column, double value, int steps) {
    cases.begin(name);
    cases.manual(3);
    cases.forced[column] = value;
    cases.automatic(steps);
    cases.forced.clear();
    cases.automatic(2);
  };
  const auto beyond = [](double low, double high) { return high + 0.25 * (high - low); };
  const Spec& spec = controller.spec;
  fail("missing for longer than the hold", 0, NAN,
       std::min(nameplate.hold_steps, kLongestHold) + 4);
  for (int j = 0; j < std::min(spec.state_size(), kMostColumnsTried); ++j)
    fail(fmt::format("input {} missing", j + 1), j, NAN, 2);
  const Signal& first = nameplate.inputs.front();
  if (first.valid) fail("not valid", 0, beyond(first.valid->first, first.valid->second), 2);
  if (!spec.setpoints.empty()) {
    const Signal& setpoint = nameplate.inputs[spec.measured_size()];
    fail("set-point out of range", spec.measured_size(), beyond(setpoint.min, setpoint.max), 2);
  }

  cases.begin("beyond the logged range");
  cases.level[0] = beyond(first.min, first.max);
  cases.manual(3);
  cases.automatic(3);

  constexpr int kMostFrozenSteps = 100;
  cases.begin("frozen although an action has moved");
  cases.manual(3);
  cases.forced[0] = cases.level[0];
  cases.action[0] = nameplate.actions[0].max;
  for (int i = 0; i < kMostFrozenSteps && (cases.alarms & kStuck) == 0; ++i) cases.manual(1);
  cases.automatic(2);
}

}  // namespace

std::string controller_vectors(const std::shared_ptr<const Controller>& controller) {
  Recorder cases(controller);
  record_healthy_cases(cases, *controller);
  record_failures(cases, *controller);
  return cases.text;
}

std::string model_vectors(const graph::Graph& model, const Controller& controller) {
  constexpr int kStepsEach = 8;
  const std::vector<Signal> signals = model_signals(controller);
  const std::vector<float> means = model_means(controller);
  const int observations = controller.spec.observation_size();
  const auto outputs = std::span(signals).first(observations);
  const auto inputs = std::span(signals).subspan(observations);
  const int moved = std::min(static_cast<int>(inputs.size()), kMostColumnsTried);
  graph::Evaluator record(model, "record");
  graph::Evaluator read(model, "read");
  graph::Evaluator predict(model, "predict");
  const std::span<float> row = record.input(1);
  std::ranges::copy(means, row.begin());

  std::string text = "step" + headings("in_", inputs) + headings("out_", outputs) + "\n";
  for (int step = 0; step < (moved + 1) * kStepsEach; ++step) {
    if (step > 0 && step % kStepsEach == 0) {
      const int j = observations + step / kStepsEach - 1;
      row[j] += static_cast<float>(0.1 * (signals[j].max - signals[j].offset - means[j]));
    }
    record.run();
    const std::span<float> rows = predict.input(0);
    std::ranges::copy(record.output(0), rows.begin());
    std::ranges::copy(rows, record.input(0).begin());
    record.input(2)[0] = 1;
    const std::span<float> memory = predict.input(1);
    std::ranges::fill(memory, 0);
    for (std::size_t first = 0; first < rows.size(); first += row.size()) {
      std::ranges::copy(rows.subspan(first, row.size()), read.input(0).begin());
      std::ranges::copy(memory, read.input(1).begin());
      read.run();
      std::ranges::copy(read.output(0), memory.begin());
    }
    predict.run();
    std::ranges::copy(predict.output(0), row.begin());
    Row values(row.size());
    for (std::size_t j = 0; j < row.size(); ++j) values[j] = row[j] + signals[j].offset;
    text +=
        fmt::format("{}{}{}\n", step + 1, cells(std::span(values).subspan(observations), inputs),
                    cells(std::span(values).first(observations), outputs));
  }
  return text;
}

}  // namespace inlier::exports
