#include "inlier/envs/model_environment.hpp"

#include <algorithm>
#include <limits>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

constexpr double kGainSpread = 3;  // An offset of 10% goes with gains from 0.74 to 1.35.

class ModelEnvironment final : public Environment {
 public:
  ModelEnvironment(WorldModel model, int lanes)
      : model_(std::move(model)),
        steps_left_(lanes, std::numeric_limits<int>::max()),
        logged_rows_(lanes),
        chances_(lanes),
        offsets_(Matrix::Zero(lanes, model_.spec.action_size())),
        gains_(Matrix::Ones(lanes, offsets_.cols())) {}

  [[nodiscard]] const Spec& spec() const override { return model_.spec; }
  [[nodiscard]] int window() const override { return model_.members.front()->window(); }

  void reset(int lane, Rng& rng, History& history) override {
    Start start = model_.starts(rng);
    for (int j = 0; model_.action_offset > 0 && j < offsets_.cols(); ++j) {
      const double reach = model_.action_offset * (spec().actions[j].high - spec().actions[j].low);
      offsets_(lane, j) = static_cast<float>(rng.uniform(-reach, reach));
      gains_(lane, j) =
          static_cast<float>(std::exp(kGainSpread * model_.action_offset * rng.uniform(-1, 1)));
      const auto mean = static_cast<float>(spec().actions[j].mean);
      auto logged = start.rows.col(spec().state_size() + j).array();
      logged = mean + (logged - mean - offsets_(lane, j)) / gains_(lane, j);
    }
    history.start(lane, start.rows, start.known);
    steps_left_[lane] = start.length;
    logged_rows_[lane] = start.logged_row;
  }

  void step(const History& history, Rng& rng, Outcome& outcome) override {
    const int n = spec().observation_size();
    if (model_.action_offset > 0) {
      predict(as_received(history), outcome.next.leftCols(n));
    } else {
      predict(history, outcome.next.leftCols(n));
    }
    std::vector<int> diverged;
    for (int lane = 0; lane < history.lanes(); ++lane) {
      auto next = outcome.next.row(lane);
      if (!next.head(n).allFinite()) {
        diverged.push_back(lane);
        std::ranges::copy(history.state(lane), next.data());
        steps_left_[lane] = 0;
      }
      if (model_.noise.size() > 0) next.head(n) += model_.noise.row(rng.index(model_.noise.rows()));
      confine(row_span(outcome.next, lane));
      if (steps_left_[lane] > 0) ++logged_rows_[lane];
      std::ranges::copy(history.state(lane).subspan(n), next.data() + n);
      if (model_.logs && next.size() > n) {
        next.tail(next.size() - n) =
            model_.logs->rows.row(logged_rows_[lane]).segment(n, next.size() - n);
      }
      outcome.end[lane] = --steps_left_[lane] > 0 ? End::no : End::truncated;
    }
    model_.reward(history, outcome.next, outcome.reward);
    for (const int lane : diverged) outcome.reward[lane] = NAN;
    if (!model_.termination) return;
    model_.termination(history, outcome.next, chances_);
    for (int lane = 0; lane < history.lanes(); ++lane) {
      if (rng.uniform() < chances_[lane]) outcome.end[lane] = End::terminated;
    }
  }

  void checkpoint(Checkpoint& keep) override {
    keep("steps_left", steps_left_);
    keep("logged_rows", logged_rows_);
    keep("offsets", offsets_);
    keep("gains", gains_);
  }

 private:
  [[nodiscard]] History as_received(History history) const {
    for (int lane = 0; lane < history.lanes(); ++lane) {
      Matrix rows =
          Eigen::Map<const Matrix>(history.last(lane, window()).data(), window(), spec().width());
      for (int j = 0; j < offsets_.cols(); ++j) {
        const auto mean = static_cast<float>(spec().actions[j].mean);
        auto sent = rows.col(spec().state_size() + j).array();
        sent = mean + (sent - mean) * gains_(lane, j) + offsets_(lane, j);
      }
      history.start(lane, rows, window());
    }
    return history;
  }

  void predict(const History& history, Rows next) const {
    const auto members = static_cast<int>(model_.members.size());
    for (int k = 0; k < members; ++k) {
      const int first = history.lanes() * k / members;
      const int count = history.lanes() * (k + 1) / members - first;
      if (count > 0) model_.members[k]->predict(history, first, next.middleRows(first, count));
    }
  }

  void confine(std::span<float> next) const {
    for (int j = 0; j < spec().observation_size(); ++j) {
      const Variable& variable = spec().observations[j];
      const double slack = (variable.high - variable.low) / 4;
      next[j] =
          static_cast<float>(variable.angle ? wrap_angle(next[j])
                                            : std::clamp<double>(next[j], variable.low - slack,
                                                                 variable.high + slack));
    }
  }

  WorldModel model_;
  std::vector<int> steps_left_;
  std::vector<std::int64_t> logged_rows_;
  std::vector<float> chances_;
  Matrix offsets_;
  Matrix gains_;
};

}  // namespace

Starts logged_starts(std::shared_ptr<const Dataset> data, const Part& part, int window,
                     int length) {
  const auto rows = std::make_shared<const std::vector<std::int64_t>>(anchors(part, window, 1));
  if (rows->empty()) {
    throw InputError(
        "too few rows: no held-out episode is longer than the window of {} rows. Log "
        "more, or shorten dynamics.window.",
        window);
  }
  std::vector<std::int64_t> openings;
  for (const Episode& episode : data->episodes) {
    const std::int64_t row = episode.begin + window - 1;
    if (row < episode.end && std::ranges::binary_search(*rows, row)) openings.push_back(row);
  }
  // A few episodes' openings must not crowd out everything else.
  const double opening_share = std::min(0.5, static_cast<double>(openings.size()) / 20);
  return [=, data = std::move(data)](Rng& rng) {
    const auto& choices = rng.uniform() < opening_share ? openings : *rows;
    const std::int64_t row = choices[rng.index(std::ssize(choices))];
    // Disturbances can be replayed only as far as their episode goes.
    const std::int64_t end = data->episode_of(row).end;
    const std::int64_t room = data->spec.disturbances.empty() ? length : end - 1 - row;
    return Start{.rows = data->rows.middleRows(row - window + 1, window),
                 .known = rng.uniform() < 0.5 ? 1 : window,
                 .length = static_cast<int>(std::min<std::int64_t>(length, room)),
                 .logged_row = row};
  };
}

std::unique_ptr<Environment> make_model_environment(WorldModel model, int lanes) {
  return std::make_unique<ModelEnvironment>(std::move(model), lanes);
}

}  // namespace inlier
