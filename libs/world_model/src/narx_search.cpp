#include "inlier/world_model/narx_search.hpp"

#include <algorithm>
#include <array>

#include "inlier/core/parallel.hpp"
#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/input_tests.hpp"

namespace inlier {
namespace {

using Sees = NarxShape::Sees;

constexpr int kLongestMemory = 50;
constexpr std::array<Memory, 5> kLinearMemories = {{{2, 2}, {4, 4}, {4, 24}, {8, 24}, {14, 50}}};
// From the simplest on, since each must be clearly better than those before it.
constexpr auto kNonlinearShapes = std::to_array<NarxShape>({
    {.linear = {3, 8}, .network = {2, 8}, .units = 2, .sees = Sees::motion, .integrates = true},
    {.linear = {4, 24}, .network = {2, 8}, .units = 4, .sees = Sees::motion},
    {.linear = {4, 4}, .network = {2, 2}, .units = 4, .sees = Sees::inputs},
    {.linear = {3, 3}, .network = {2, 2}, .units = 4},
    {.linear = {5, 24}, .network = {4, 24}, .units = 6},
    {.linear = {14, 50}, .network = {2, 2}, .degree = 3, .sees = Sees::observations},
    {.linear = {14, 50}, .network = {2, 2}, .degree = 3},
    {.linear = {14, 50}, .network = {10, 24}, .units = 10},
});

constexpr int kMostParameters = 400;
constexpr int kValuesForAParameter = 6;
constexpr int kScouts = 2;  // The members by which a shape is judged, unless the log is short.
// What a larger shape's error must be, as a share of the best so far.
constexpr double kWorthMore = 0.96;
constexpr double kWorthMoreOnAShortLog = 0.85;  // For a nonlinear one.
constexpr double kWorthADelay = 0.9;
// An integrator adds up whatever a larger shape gets wrong away from the logged paths, and held-out
// rows on those same paths cannot show that.
constexpr double kWorthMoreThanAnIntegrator = 1.0 / 3;
constexpr double kShowsAnIntegrator = 0.5;  // Its error, as a share of the best linear model's.
constexpr std::int64_t kResidualsInAFold = 256;

}  // namespace

const std::int64_t NarxSearch::kSteps = 2 * kLinearMemories.size() + kNonlinearShapes.size() + 2;

void NarxSearch::Entry::checkpoint(Checkpoint& keep) {
  keep("ensemble", ensemble);
  keep("errors", errors);
  keep("linear", shape.linear);
  keep("network", shape.network);
  keep("units", shape.units);
  keep("degree", shape.degree);
  keep("sees", shape.sees);
  keep("integrates", shape.integrates);
  keep("delayed", delayed);
}

NarxSearch::NarxSearch(Plan plan, const Dataset& data, const Split& split, int threads, Rng rng)
    : plan_(std::move(plan)),
      data_(data),
      part_(joined(split.training, split.validation)),
      threads_(threads),
      rng_(rng),
      scored_{split.validation, split.test},
      delays_(find_dead_times(data, part_)) {
  const int rival_window = plan_.rivals.empty() ? 1 : longest_window(plan_.rivals);
  folds_ = held_out_parts(part_, std::max(plan_.members, kLeastFolds), rival_window);
  folds_.resize(plan_.members);
  while (longest_memory_ < kLongestMemory && has_room(longest_memory_ + 1, 0.7)) ++longest_memory_;
  history_ = longest_memory_;
  if (const int delay = std::ranges::max(delays_); delay > 0) {
    while (history_ < delay + longest_memory_ && has_room(history_ + 1, 0.5)) ++history_;
  }
  history_ = std::max(history_, rival_window);
  trial_.emplace(data, part_, folds_, history_);
  rival_errors_ = errors_of(plan_.rivals);
  if (!plan_.rivals.empty() && is_closed_loop(data, part_)) trial_->hold_one_step_to(rival_errors_);
}

std::vector<Trial::Errors> NarxSearch::errors_of(const WorldModel::Members& members) const {
  if (members.empty() || longest_window(members) > history_) return {};
  std::vector<Trial::Errors> errors(members.size());
  parallel_for(static_cast<int>(members.size()), threads_,
               [&](int k) { errors[k] = trial_->errors(*members[k], k); });
  return errors;
}

bool NarxSearch::has_room(int window, double share) const {
  const auto fits = [&](const Part& part) { return !Anchors(part, window, 1).empty(); };
  return static_cast<double>(Anchors(part_, window, 1).size()) >=
             share * static_cast<double>(Anchors(part_, 1, 1).size()) &&
         std::ranges::all_of(folds_, fits) && std::ranges::all_of(scored_, fits);
}

std::optional<NarxModel> NarxSearch::blank(NarxShape shape, bool delayed) const {
  const int delay = delayed ? std::ranges::max(delays_) : 0;
  const int room = std::min(longest_memory_, history_ - delay);
  if (room < 1 || (delayed && delay == 0)) return std::nullopt;
  // A short dead time is no reason to pass the usual longest window.
  const int most = 2 * delay < kLongestMemory ? std::min(room, kLongestMemory - delay) : room;
  for (Memory* memory : {&shape.linear, &shape.network})
    memory->rows = std::min(memory->rows, most);
  const int n = data_.spec.observation_size();
  // So that wide logs are turned away before any work is done on them.
  if (n * data_.spec.width() * std::min(shape.linear.count, most) > kMostParameters)
    return std::nullopt;
  NarxModel model = blank_narx(data_, part_, shape, delayed ? delays_ : std::vector<int>());
  const std::int64_t affordable = std::min<std::int64_t>(
      kMostParameters, n * Anchors(part_, model.window(), 1).size() / kValuesForAParameter);
  if (model.parameters.size() > affordable) return std::nullopt;
  return model;
}

void NarxSearch::grow(Entry& entry, const NarxModel& start, int members) const {
  const auto first = static_cast<int>(entry.errors.size());
  entry.ensemble.members.resize(members);
  entry.errors.resize(members);
  parallel_for(members - first, threads_, [&](int i) {
    const int k = first + i;
    auto member = std::make_shared<NarxModel>(
        fit_narx(start, data_, part_, *trial_, k, rng_.fork("member", k)));
    entry.errors[k] = trial_->errors(*member, k);
    entry.ensemble.members[k] = std::move(member);
  });
}

void NarxSearch::try_shape(const NarxShape& shape, bool delayed, Entry& best) const {
  const std::optional<NarxModel> start = blank(shape, delayed);
  if (!start) return;
  Entry entry{.shape = shape, .delayed = delayed};
  const bool is_short = Anchors(part_, 1, 1).size() < kShortLog;
  grow(entry, *start, is_short ? plan_.members : std::min(kScouts, plan_.members));
  double margin = is_short && start->hidden_size() > 0 ? kWorthMoreOnAShortLog : kWorthMore;
  if (delayed && !best.delayed) margin = kWorthADelay;
  if (best.shape.integrates && !linear_.empty() &&
      trial_->score(best.errors) < kShowsAnIntegrator * trial_->score(linear_.errors))
    margin = kWorthMoreThanAnIntegrator;
  if (trial_->score(entry.errors) < (best.empty() ? HUGE_VAL : margin * trial_->score(best.errors)))
    best = std::move(entry);
}

void NarxSearch::complete(Entry& entry) const {
  const std::optional<NarxModel> start =
      entry.empty() ? std::nullopt : blank(entry.shape, entry.delayed);
  if (!start) return;
  grow(entry, *start, plan_.members);
  Matrix& residuals = entry.ensemble.residuals;
  for (int k = 0; k < plan_.members; ++k) {
    const Matrix own = noise_of(*entry.ensemble.members[k], data_,
                                thinned(Anchors(folds_[k], history_, 1), kResidualsInAFold));
    residuals.conservativeResize(residuals.rows() + own.rows(), own.cols());
    residuals.bottomRows(own.rows()) = own;
  }
}

void NarxSearch::step(Metrics& /*metrics*/) {
  constexpr auto kMemories = std::ssize(kLinearMemories);
  const std::int64_t step = steps_++;
  const std::int64_t nonlinear_step = step - 2 * kMemories;
  if (step < 2 * kMemories) {
    try_shape({kLinearMemories[step % kMemories]}, step >= kMemories, linear_);
  } else if (nonlinear_step < std::ssize(kNonlinearShapes)) {
    if (plan_.nonlinear) try_shape(kNonlinearShapes[nonlinear_step], linear_.delayed, nonlinear_);
  } else {
    complete(steps_ == kSteps ? nonlinear_ : linear_);
  }
}

const NarxSearch::Entry& NarxSearch::best() const {
  if (nonlinear_.empty()) return linear_;
  if (linear_.empty()) return nonlinear_;
  return trial_->score(nonlinear_.errors) < kWorthMore * trial_->score(linear_.errors) ? nonlinear_
                                                                                       : linear_;
}

void NarxSearch::checkpoint(Checkpoint& keep) {
  keep("steps", steps_);
  keep("linear", linear_);
  keep("nonlinear", nonlinear_);
}

}  // namespace inlier
