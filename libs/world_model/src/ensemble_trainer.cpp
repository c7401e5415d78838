#include "inlier/world_model/ensemble_trainer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/core/parallel.hpp"
#include "inlier/core/statistics.hpp"
#include "inlier/kernels/adam.hpp"
#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/lstm_backend.hpp"

namespace inlier {
namespace {

using Options = EnsembleTrainer::Options;

constexpr std::int64_t kUpdatesInAStep = 25;
constexpr double kWeightDecay = 0.01;
constexpr int kPatience = 6;  // Checks in a row that are clearly worse than the best.
constexpr double kWorthAnLstm =
    0.9;  // Its error over the linear model's; a smaller gain is mostly luck.
constexpr double kClearlyWorse = 1.02;
constexpr double kAboutAsWell = 1.1;
constexpr int kLeastWindowToSmooth = 8;

// A short log peaks within a few hundred updates, so the early ones are checked more often.
bool is_checked(std::int64_t update) { return update % (update <= 1000 ? 100 : 500) == 0; }

Options completed(Options options, const Dataset& data, const Part& part,
                  const Hardware& hardware) {
  if (!options.window) options.window = choose_window(data, part, hardware.threads);
  const int width = Encoder(data.spec).size();
  constexpr int kMostInputs = 8192;
  if (*options.window * width > kMostInputs) {
    throw InputError("dynamics.window: {} rows of {} values are past the limit of {} model inputs.",
                     *options.window, width, kMostInputs);
  }
  options.units = options.units.value_or(std::clamp(kernels::padded(4 * width), 48, 128));
  // Twenty passes over a short log. A long one gets four, as far as its window makes that cheap.
  const std::int64_t pass = data.transitions() / options.batch;
  const std::int64_t most = std::clamp(160'000 / *options.window, 8000, 40'000);
  options.updates = options.updates.value_or(
      std::clamp<std::int64_t>(20 * pass, 500, std::clamp<std::int64_t>(4 * pass, 8000, most)));
  options.backend = options.backend.value_or(hardware.device == "cpu" ? "fused" : "torch");
  return options;
}

}  // namespace

class EnsembleTrainer::Member {
 public:
  Member(const EnsembleTrainer& owner, Fold fold, const std::string& device, Rng rng)
      : owner_(owner),
        options_(owner.options_),
        fold_(std::move(fold)),
        best_(options_.linear ? fold_.linear : LinearModel(owner.data_.spec, *options_.window),
              *options_.units),
        weights_(best_.lstm.size),
        backend_(options_.backend == "fused"
                     ? make_fused_lstm(best_.lstm, best_.window(), options_.batch)
                     : make_torch_lstm(best_.lstm, device)),
        windows_(options_.batch, best_.linear.weights.cols()),
        targets_(best_.output_scale.size(), options_.batch),
        slow_(options_.linear ? slow_observations(owner.data_) : std::vector<int>()),
        rng_(rng) {
    const Matrix residuals =
        forecast_misses(best_.linear, owner.data_, thinned(fold_.training, 8192), 1);
    for (int j = 0; j < residuals.cols(); ++j) {
      const double spread = residuals.col(j).cast<double>().norm() / std::sqrt(residuals.rows());
      const double least = 1e-6 * owner.data_.spec.observations[j].deviation;
      best_.output_scale[j] = static_cast<float>(std::max(spread, least));
    }
    best_.lstm.initialise(weights_.values.data(), rng_);
    check();
    linear_error_ = error_;
  }

  [[nodiscard]] bool stopped() const {
    return worse_checks_ >= kPatience || updates == *options_.updates;
  }
  [[nodiscard]] const LstmModel& own_best() const { return best_; }
  [[nodiscard]] const Fold& fold() const { return fold_; }
  [[nodiscard]] double loss() const { return loss_; }
  [[nodiscard]] double error() const { return error_; }

  // One fold of a short log can favour an LSTM by luck, so the members decide together.
  [[nodiscard]] std::shared_ptr<LstmModel> best() const {
    std::vector<double> ratios;
    ratios.reserve(owner_.members_.size());
    for (const auto& member : owner_.members_)
      ratios.push_back(member->best_error_ / member->linear_error_);
    auto model = std::make_shared<LstmModel>(best_);
    if (quantile(ratios, 0.75) >= kWorthAnLstm) std::ranges::fill(model->parameters, 0);
    return model;
  }

  [[nodiscard]] double error_of(const LstmModel& model) const {
    return overall_error(forecast_errors(model, owner_.data_, fold_.held_out, fold_.horizon),
                         owner_.data_.spec);
  }

  void train() {
    const std::int64_t first = updates;
    const std::int64_t last = updates = std::min(first + kUpdatesInAStep, *options_.updates);
    loss_ = 0;
    for (std::int64_t update = first; update < last; ++update) {
      draw_batch();
      loss_ += backend_->gradient(weights_.values.data(), kernels::view_of(windows_),
                                  kernels::view_of(targets_), weights_.gradient.data());
      weights_.clip_gradient(1);
      const double share = static_cast<double>(update) / static_cast<double>(*options_.updates);
      weights_.begin_step(kernels::cosine_rate(options_.rate, share), kWeightDecay);
      weights_.apply();
    }
    loss_ /= static_cast<double>(last - first);
    if (is_checked(last) || last == *options_.updates) check();
  }

  void checkpoint(Checkpoint& keep) {
    keep("best", best_);
    keep("weights", weights_);
    keep("rng", rng_);
    keep("error", error_);
    keep("best_error", best_error_);
    keep("worse_checks", worse_checks_);
    if (!keep.restoring() || keep.has("updates")) keep("updates", updates);
  }

  std::int64_t updates = 0;

 private:
  void draw_batch() {
    const Dataset& data = owner_.data_;
    for (int i = 0; i < windows_.rows(); ++i) {
      const std::int64_t row = fold_.training.drawn(rng_);
      std::copy_n(&owner_.encoded_(row - best_.window() + 1, 0), windows_.cols(), &windows_(i, 0));
      for (int j = 0; j < targets_.rows(); ++j) {
        targets_(j, i) =
            difference(data.spec.observations[j], data.rows(row + 1, j), data.rows(row, j));
      }
    }
    targets_ -= best_.linear.change(kernels::view_of(windows_));
    targets_.array().colwise() /= best_.output_scale.array();
    // A slow observation's steps are the linear model's, which is fitted to its reports alone.
    for (const int j : slow_) targets_.row(j).setZero();
  }

  void check() {
    LstmModel current = best_;
    current.parameters = weights_.values;
    error_ = error_of(current);
    worse_checks_ = error_ > kClearlyWorse * best_error_ ? worse_checks_ + 1 : 0;
    if (error_ >= best_error_) return;
    best_error_ = error_;
    if (error_ < kWorthAnLstm * linear_error_) best_ = std::move(current);
  }

  const EnsembleTrainer& owner_;
  const Options& options_;
  Fold fold_;
  LstmModel best_;
  kernels::Parameters weights_;
  std::unique_ptr<LstmBackend> backend_;
  Matrix windows_;
  Matrix targets_;
  std::vector<int> slow_;
  Rng rng_;
  double loss_ = 0;
  double error_ = 0;
  double linear_error_ = 0;
  double best_error_ = HUGE_VAL;
  int worse_checks_ = 0;
};

void EnsembleTrainer::Options::keys(Keys& key) {
  key("units", units, "The LSTM's width").at_least(1).at_most(1024);
  key("window", window, "Rows of history").at_least(1).at_most(1024);
  key("members", members, "Models fitted; two in five are held out to score the policy")
      .at_least(1)
      .at_most(64);
  key("linear", linear, "Whether the LSTM corrects a least-squares model, or stands alone");
  key("updates", updates, "The most updates for a member").at_least(1).at_most(1e12);
  key("batch", batch, "Windows in one update").at_least(1).at_most(4096);
  key("rate", rate, "AdamW's first learning rate").above(0);
  key("backend", backend, "fused, or torch (LibTorch; the default on a GPU)")
      .one_of({"fused", "torch"});
}

EnsembleTrainer::EnsembleTrainer(const Options& options, const Dataset& data, const Part& part,
                                 const Hardware& hardware, Rng rng)
    : options_(completed(options, data, part, hardware)),
      data_(data),
      threads_(options_.backend == "fused" ? hardware.threads : 1),
      members_(options_.members),
      entered_(options_.members) {
  const Encoder encoder(data.spec);
  encoded_.resize(data.rows.rows(), encoder.size());
  encoder.encode(std::span(data.rows.data(), data.rows.size()), encoded_.data());
  std::vector<Fold> folds = make_folds(data, part, std::max(options_.members, kLeastFolds),
                                       *options_.window, *options_.window, threads_);
  parallel_for(options_.members, threads_, [&](int k) {
    members_[k] = std::make_unique<Member>(*this, std::move(folds[k]), hardware.device,
                                           rng.fork("member", k));
  });
}

EnsembleTrainer::~EnsembleTrainer() = default;

void EnsembleTrainer::step(Metrics& metrics) {
  std::vector<Member*> active;
  for (const auto& member : std::span(members_).first(entered_)) {
    if (!member->stopped()) active.push_back(member.get());
  }
  parallel_for(static_cast<int>(active.size()), threads_, [&](int k) { active[k]->train(); });
  for (const Member* member : active) {
    metrics.add("dynamics/loss", member->loss());
    metrics.add("dynamics/validation_error", member->error());
  }
}

Progress EnsembleTrainer::progress() const {
  std::int64_t furthest = 0;
  for (const auto& member : std::span(members_).first(entered_)) {
    if (!member->stopped()) return {member->updates, *options_.updates, "updates"};
    furthest = std::max(furthest, member->updates);
  }
  return {furthest, furthest, "updates"};
}

std::shared_ptr<const Dynamics> EnsembleTrainer::member(int index) const {
  return std::make_shared<LstmModel>(members_[index]->own_best());
}

void EnsembleTrainer::checkpoint(Checkpoint& keep) {
  if (keep.has("updates")) {  // Format 1 counts once for all members.
    for (const auto& member : members_) keep("updates", member->updates);
  }
  for (std::size_t k = 0; k < members_.size(); ++k) keep(fmt::format("member{}", k), *members_[k]);
}

std::vector<std::shared_ptr<LstmModel>> EnsembleTrainer::smoothed_members() const {
  if (!options_.linear || *options_.window < kLeastWindowToSmooth) return {};
  std::vector<std::shared_ptr<LstmModel>> models(members_.size());
  const auto error_with = [&](double smoothing) {
    std::vector<double> errors(members_.size());
    parallel_for(options_.members, threads_, [&](int k) {
      models[k] = members_[k]->best();
      models[k]->linear = members_[k]->fold().sums.solve(LeastSquares::kActionRidge, smoothing);
      errors[k] = members_[k]->error_of(*models[k]);
    });
    return mean(errors);
  };
  const double allowed = kAboutAsWell * error_with(0);
  for (const double smoothing : {3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5}) {
    if (error_with(smoothing) <= allowed) return models;
  }
  return {};
}

Ensemble EnsembleTrainer::result() const {
  Ensemble ensemble{.spec = data_.spec, .smoothed = smoothed_members()};
  Matrix& residuals = ensemble.residuals;
  for (const auto& member : members_) {
    ensemble.members.push_back(member->best());
    const Matrix own = noise_of(*ensemble.members.back(), data_, member->fold().held_out);
    residuals.conservativeResize(residuals.rows() + own.rows(), own.cols());
    residuals.bottomRows(own.rows()) = own;
  }
  return ensemble;
}

Json EnsembleTrainer::choices() const {
  return {{"units", *options_.units},
          {"window", *options_.window},
          {"updates", *options_.updates},
          {"backend", *options_.backend}};
}

}  // namespace inlier
