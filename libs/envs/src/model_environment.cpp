#include "inlier/envs/model_environment.hpp"

#include <algorithm>
#include <limits>

#include "held_reports.hpp"
#include "inlier/core/error.hpp"
#include "inlier/task/setpoints.hpp"

namespace inlier {
namespace {

class ModelEnvironment final : public Environment {
 public:
  ModelEnvironment(LearnedPlant model, int lanes, std::shared_ptr<ActuatorFaults> faults)
      : model_(std::move(model)),
        faults_(std::move(faults)),
        steps_left_(lanes, std::numeric_limits<int>::max()),
        logged_rows_(lanes),
        chances_(lanes),
        spread_(lanes, model_.spec.observation_size()),
        drawn_members_(lanes < std::ssize(model_.members) ? lanes : 0) {
    for (const Variable& variable : model_.spec.observations) {
      if (variable.angle) angles_.push_back(static_cast<int>(lowest_.size()));
      const double slack = variable.angle ? HUGE_VAL : (variable.high - variable.low) / 4;
      lowest_.push_back(static_cast<float>(variable.low - slack));
      highest_.push_back(static_cast<float>(variable.high + slack));
    }
  }

  [[nodiscard]] const Spec& spec() const override { return model_.spec; }
  [[nodiscard]] int window() const override {
    // A move, and its cost, are measured from the action before.
    return std::max(
        {longest_window(model_.members) + model_.faults.delay, 2, spec().least_window()});
  }

  void reset(int lane, Rng& rng, History& history) override {
    Start start = model_.starts(rng);
    faults_->draw(lane, rng, start.rows);
    history.start(lane, start.rows, start.known);
    steps_left_[lane] = start.length;
    logged_rows_[lane] = start.logged_row;
    if (!drawn_members_.empty()) drawn_members_[lane] = rng.index(std::ssize(model_.members));
  }

  void step(const History& history, Rng& rng, Outcome& outcome) override {
    const int n = spec().observation_size();
    const int measured = spec().measured_size();
    const History& received = faults_->received(history);
    predict(received, outcome.next.leftCols(n));
    std::vector<int> diverged;
    for (int lane = 0; lane < history.lanes(); ++lane) {
      auto next = outcome.next.row(lane);
      if (!next.head(n).allFinite()) {
        diverged.push_back(lane);
        std::ranges::copy(history.state(lane), next.data());
        steps_left_[lane] = 0;
      }
      const std::int64_t noise_row = model_.noise.size() > 0 ? rng.index(model_.noise.rows()) : 0;
      if (model_.noise.size() > 0 && (diverged.empty() || diverged.back() != lane))
        next.head(n) += model_.noise.row(noise_row).cwiseProduct(spread_.row(lane));
      confine(row_span(outcome.next, lane));
      if (steps_left_[lane] > 0) ++logged_rows_[lane];
      std::ranges::copy(history.state(lane).subspan(n), next.data() + n);
      if (model_.logs && measured > n) {
        const auto logged = model_.logs->rows.row(logged_rows_[lane]);
        const auto ahead = std::ssize(spec().forecasts);
        next.segment(n, measured - n) = logged.segment(n, measured - n);
        next.tail(ahead) = logged.segment(spec().first_forecast(), ahead);
      }
      outcome.end[lane] = --steps_left_[lane] > 0 ? End::no : End::truncated;
    }
    model_.reward(history, outcome.next, outcome.reward);
    for (const int lane : diverged) outcome.reward[lane] = NAN;
    for (int lane = 0; model_.setpoint_change > 0 && lane < history.lanes(); ++lane) {
      if (rng.uniform() < model_.setpoint_change)
        draw_setpoints(spec(), row_span(outcome.next, lane), rng);
    }
    if (!model_.termination) return;
    model_.termination(received, outcome.next.leftCols(measured), chances_);
    for (int lane = 0; lane < history.lanes(); ++lane) {
      if (rng.uniform() < chances_[lane]) outcome.end[lane] = End::terminated;
    }
  }

  void checkpoint(Checkpoint& keep) override {
    keep("steps_left", steps_left_);
    keep("logged_rows", logged_rows_);
    keep("mismatch", *faults_);
    if (!drawn_members_.empty()) keep("members", drawn_members_);
  }

 private:
  void predict(const History& history, Rows next) {
    const auto by = [&](std::int64_t member, int first, int count) {
      model_.members[member]->predict_with_spread(history, first, next.middleRows(first, count),
                                                  spread_.middleRows(first, count));
    };
    for (int lane = 0; lane < std::ssize(drawn_members_); ++lane) by(drawn_members_[lane], lane, 1);
    if (!drawn_members_.empty()) return;
    const auto members = static_cast<int>(model_.members.size());
    for (int k = 0; k < members; ++k) {
      const int first = history.lanes() * k / members;
      const int count = history.lanes() * (k + 1) / members - first;
      if (count > 0) by(k, first, count);
    }
  }

  void confine(std::span<float> next) const {
    const auto n = std::ssize(lowest_);
    auto values = Eigen::ArrayXf::Map(next.data(), n);
    values = values.max(Eigen::ArrayXf::Map(lowest_.data(), n))
                 .min(Eigen::ArrayXf::Map(highest_.data(), n));
    for (const int j : angles_) next[j] = static_cast<float>(wrap_angle(next[j]));
  }

  LearnedPlant model_;
  std::shared_ptr<ActuatorFaults> faults_;
  std::vector<int> steps_left_;
  std::vector<std::int64_t> logged_rows_;
  std::vector<float> chances_;
  Matrix spread_;
  std::vector<float> lowest_;  // This and the next by observation.
  std::vector<float> highest_;
  std::vector<int> angles_;
  std::vector<std::int64_t> drawn_members_;  // Empty where every member has a lane of its own.
};

}  // namespace

Start start_at(const Dataset& data, std::int64_t row, int reach, int length) {
  // Disturbances can be replayed only as far as their episode goes.
  const Episode& episode = data.episode_of(row);
  const std::int64_t room = data.spec.disturbances.empty() ? length : episode.end - 1 - row;
  const std::int64_t known = std::min<std::int64_t>(reach, row - episode.begin + 1);
  return {.rows = data.rows.middleRows(row - known + 1, known),
          .known = static_cast<int>(known),
          .length = static_cast<int>(std::min<std::int64_t>(length, room)),
          .logged_row = row};
}

Starts logged_starts(std::shared_ptr<const Dataset> data, const Part& part, int window, int length,
                     int reach, bool from_rest) {
  const auto rows = std::make_shared<const Anchors>(part, window, 1);
  if (rows->empty()) {
    throw InputError(
        "too few rows: no held-out episode is longer than the window of {} rows. Log "
        "more, or shorten dynamics.window.",
        window);
  }
  std::vector<std::int64_t> openings;
  for (const Episode& episode : data->episodes) {
    const std::int64_t row = episode.begin + window - 1;
    if (row < episode.end && rows->contains(row))
      openings.push_back(from_rest ? episode.begin : row);
  }
  // A few episodes' openings must not crowd out everything else.
  const double opening_share = std::min(0.5, static_cast<double>(openings.size()) / 20);
  return [=, data = std::move(data)](Rng& rng) {
    const std::int64_t row = rng.uniform() < opening_share
                                 ? openings[rng.index(std::ssize(openings))]
                                 : rows->drawn(rng);
    Start start = start_at(*data, row, std::max(window, reach), length);
    if (rng.uniform() < 0.5) start.known = 1;
    if (start.rows.rows() >= window) return start;
    start.rows = start.rows.replicate(2, 1).eval();
    for (int j = 0; j < data->spec.action_size(); ++j)
      start.rows(0, data->spec.state_size() + j) = static_cast<float>(data->spec.actions[j].mean);
    return start;
  };
}

Starts with_drawn_setpoints(Starts starts, const Spec& spec) {
  return [starts = std::move(starts), spec](Rng& rng) {
    Start start = starts(rng);
    for (Eigen::Index row = 0; row + 1 < start.rows.rows(); ++row)
      rest_setpoints(spec, row_span(start.rows, row));
    draw_setpoints(spec, row_span(start.rows, start.rows.rows() - 1), rng);
    return start;
  };
}

std::unique_ptr<Environment> make_model_environment(LearnedPlant model, int lanes,
                                                    std::shared_ptr<ActuatorFaults> faults) {
  if (!faults) {
    faults = std::make_shared<ActuatorFaults>(model.spec, lanes, longest_window(model.members),
                                              model.faults);
  }
  std::vector<int> report_steps = model.report_steps;
  return with_held_reports(
      std::make_unique<ModelEnvironment>(std::move(model), lanes, std::move(faults)), lanes,
      std::move(report_steps));
}

}  // namespace inlier
