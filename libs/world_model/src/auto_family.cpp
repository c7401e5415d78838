#include "inlier/world_model/auto_family.hpp"

#include <nlohmann/json.hpp>

#include "inlier/world_model/narx_search.hpp"

namespace inlier {
namespace {

// Its error over the LSTM ensemble's. The best of many shapes gains less than this by luck.
constexpr double kClearlyBetter = 0.85;

// The LSTM ensemble's training and then the search, as one Learner.
class Contest final : public Learner {
 public:
  Contest(const AutoFamily::Options& options, const Dataset& data, const Split& split,
          const Hardware& hardware, Rng rng)
      : trainer_(options, data, joined(split.training, split.validation), hardware, rng),
        data_(data),
        split_(split),
        threads_(hardware.threads),
        rng_(rng.fork("search")) {}

  void step(Metrics& metrics) override {
    if (const Progress lstm = trainer_.progress(); lstm.done < lstm.total) {
      trainer_.step(metrics);
    } else if (!search_) {
      begin_search();
    } else {
      search_->step(metrics);
    }
  }

  // The search counts for as much as the training.
  [[nodiscard]] Progress progress() const override {
    const Progress lstm = trainer_.progress();
    const std::int64_t searched = !search_          ? 0
                                  : is_unbeatable() ? NarxSearch::kSteps
                                                    : search_->progress().done;
    return {lstm.done + lstm.total * searched / NarxSearch::kSteps, 2 * lstm.total, lstm.unit};
  }

  void checkpoint(Checkpoint& keep) override {
    keep("lstm", trainer_);
    if (keep.restoring() && keep.has("search")) begin_search();
    if (search_) keep("search", *search_);
  }

  [[nodiscard]] const EnsembleTrainer& trainer() const { return trainer_; }
  [[nodiscard]] const Ensemble& lstm() const { return lstm_; }
  [[nodiscard]] const NarxSearch& search() const { return *search_; }
  [[nodiscard]] bool lstm_is_beaten() const {
    const NarxSearch::Entry& best = search_->best();
    return !best.empty() && search_->trial().score(best.errors) < score_to_beat();
  }

 private:
  void begin_search() {
    lstm_ = trainer_.result();
    search_.emplace(NarxSearch::Plan{.members = static_cast<int>(lstm_.members.size()),
                                     .rivals = {lstm_.members.begin(), lstm_.members.end()}},
                    data_, split_, threads_, rng_);
  }
  [[nodiscard]] double score_to_beat() const {
    return kClearlyBetter * search_->trial().score(search_->rival_errors());
  }
  [[nodiscard]] bool is_unbeatable() const { return score_to_beat() <= Trial::kNegligible; }

  EnsembleTrainer trainer_;
  const Dataset& data_;
  const Split& split_;
  int threads_;
  Rng rng_;
  Ensemble lstm_;
  std::optional<NarxSearch> search_;
};

Json describe(int window, std::span<const Trial::Errors> by_fold, const Spec& spec) {
  const Trial::Errors errors = Trial::pooled(by_fold);
  Json result = {{"window", window}};
  for (int j = 0; j < spec.observation_size(); ++j) {
    const double deviation = spec.observations[j].deviation;
    result["free_run"].push_back(std::sqrt(errors.free_run[j]) * deviation);
    result["one_step"].push_back(std::sqrt(errors.one_step[j]) * deviation);
  }
  return result;
}

Json compare(const Contest& contest, const Spec& spec) {
  const NarxSearch& search = contest.search();
  Json result = {{"steps", search.trial().horizon()}, {"chosen", "lstm"}};
  result["errors"]["lstm"] =
      describe(contest.lstm().members.front()->window(), search.rival_errors(), spec);
  for (const auto& [name, entry] : {std::pair("linear narx", &search.linear()),
                                    std::pair("nonlinear narx", &search.nonlinear())}) {
    if (entry->empty()) continue;
    result["errors"][name] =
        describe(entry->ensemble.members.front()->window(), entry->errors, spec);
    if (contest.lstm_is_beaten() && entry == &search.best()) result["chosen"] = name;
  }
  return result;
}

}  // namespace

void AutoFamily::fit(const Dataset& data, const Split& split, Rng rng, const Train& train) {
  Contest contest(options_, data, split, hardware_, rng);
  train(contest);
  families_ = compare(contest, data.spec).dump();
  if (contest.lstm_is_beaten()) {
    narx_ = contest.search().best().ensemble;
  } else {
    lstm_ = contest.lstm();
    choices_ = contest.trainer().choices().dump();
  }
}

WorldModel::Members AutoFamily::members() const {
  return kept_lstm() ? Members(lstm_.members.begin(), lstm_.members.end()) : narx_.shared_members();
}

Json AutoFamily::choices() const { return Json::parse(choices_); }

std::map<std::string, std::string> AutoFamily::files() const {
  std::map<std::string, std::string> all = kept_lstm() ? lstm_.files() : narx_.files();
  if (!families_.empty()) all[kFamiliesFile] = families_;
  return all;
}

void AutoFamily::checkpoint(Checkpoint& keep) {
  if (keep.restoring() ? keep.has("narx") : !kept_lstm()) {
    keep("narx", narx_);
  } else {
    keep("ensemble", lstm_);
  }
  // A fit from before there were families to compare has none.
  if (!keep.restoring() || keep.has("families")) keep("families", families_);
}

}  // namespace inlier
