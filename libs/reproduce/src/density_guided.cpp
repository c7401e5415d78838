// Lantz, Schieder and Tokic's experiment.
#include <mutex>
#include <numeric>

#include "density_guided_report.hpp"
#include "inlier/agents/sac.hpp"
#include "inlier/core/files.hpp"
#include "inlier/core/parallel.hpp"
#include "inlier/data/logs.hpp"
#include "inlier/density/kde.hpp"
#include "inlier/envs/collect.hpp"
#include "inlier/envs/learned_pendulum.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/pipeline/builtins.hpp"
#include "inlier/pipeline/finished_run.hpp"
#include "inlier/pipeline/output_folder.hpp"
#include "inlier/reproduce/papers.hpp"
#include "inlier/train/checkpoint_files.hpp"
#include "inlier/train/train.hpp"
#include "inlier/world_model/ensemble_trainer.hpp"
#include "inlier/world_model/forecast.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;

constexpr int kSeeds = 3;

struct Penalty {
  int size;
  double left_share;  // From the paper's Table 1.
};
constexpr std::array<Penalty, 3> kPenalties = {{{2, 0.41}, {10, 0.36}, {30, 0.15}}};

struct KeptTally {
  PendulumTally tally;
  void checkpoint(Checkpoint& keep) { keep("tally", tally); }
};

class Experiment {
 public:
  Experiment(const ReproduceOptions& options, fs::path work, const Session& session)
      : options_(options),
        work_(std::move(work)),
        session_(session),
        logs_(random_logs(options.quick ? 200 : 2000, "theta >= 2*pi/5 && theta <= 3*pi/5",
                          "collect")),
        split_(split(logs_, rng("split"))),
        region_(std::make_shared<Region>(RegionOptions{{"theta"}, 0.025, 0}, logs_.spec,
                                         std::make_unique<Kde>(Kde::Options{.bandwidth = 0.1}))) {
    const Part learnable = joined(split_.training, split_.validation);
    logs_.spec = standardised_on(logs_, learnable);
    EnsembleTrainer trainer({.units = 50,
                             .window = 4,
                             .members = 1,
                             .linear = false,
                             .updates = options.quick ? 1000 : 20'000,
                             .batch = 256},
                            logs_, learnable, Hardware{}, rng("dynamics"));
    train(trainer, {.on_step = [&](const Progress& progress) { show("dynamics", progress); }});
    model_ = trainer.result().members.front();
    region_->fit(logs_, split_, rng("density"));
  }

  DensityGuidedResults results() {
    DensityGuidedResults results{.quick = options_.quick};
    measure_forecasts(results);
    measure_region(results);
    for (const Penalty& penalty : kPenalties) {
      results.rows.push_back({fmt::format("Paper's recipe, p = {}", penalty.size),
                              penalty.left_share, std::vector<PendulumTally>(seeds())});
    }
    std::vector<std::int64_t> done(kPenalties.size() * seeds());
    std::mutex mutex;
    parallel_for(static_cast<int>(done.size()), session_.hardware.threads, [&](int task) {
      const std::size_t row = task % kPenalties.size();
      const std::size_t seed = task / kPenalties.size();
      results.rows[row].seeds[seed] =
          papers_agent(kPenalties[row].size, seed, [&](const Progress& own) {
            const std::scoped_lock lock(mutex);
            done[task] = own.done;
            show("SAC",
                 {std::reduce(done.begin(), done.end()), own.total * std::ssize(done), own.unit});
          });
    });
    results.rows.push_back({"inlier's defaults"});
    for (int seed = 0; seed < seeds(); ++seed) results.rows.back().seeds.push_back(our_agent(seed));
    return results;
  }

 private:
  [[nodiscard]] Rng rng(std::string_view use) const { return Rng(options_.seed).fork(use); }
  [[nodiscard]] int seeds() const { return options_.seeds.value_or(kSeeds); }
  [[nodiscard]] int test_episodes() const { return options_.quick ? 100 : 2000; }

  void show(std::string_view stage, const Progress& progress) const {
    if (session_.on_progress) session_.on_progress(stage, progress, "");
  }

  [[nodiscard]] Dataset random_logs(int episodes, const char* stop_when,
                                    std::string_view use) const {
    return collect(*simulate(std::make_shared<Pendulum>(Pendulum::Options{}), 1), nullptr,
                   {episodes, stop_when}, rng(use));
  }

  // On fresh episodes that do cross the band.
  void measure_forecasts(DensityGuidedResults& results) const {
    const Dataset fresh = random_logs(200, "", "forecasts");
    const std::vector<std::int64_t> rows = anchors(whole(fresh), model_->window(), 1);
    const Vector squares =
        forecast_misses(*model_, fresh, rows, 1).array().square().rowwise().mean();
    std::array<double, kAngleBins> counts{};
    double inside = 0;
    for (int i = 0; i < squares.size(); ++i) {
      const float theta = fresh.rows(rows[i], 0);
      results.forecast_errors[angle_bin(theta)] += squares[i];
      ++counts[angle_bin(theta)];
      (Pendulum::in_band(theta) ? results.error_inside : results.error_outside) += squares[i];
      inside += Pendulum::in_band(theta) ? 1 : 0;
    }
    for (int bin = 0; bin < kAngleBins; ++bin) results.forecast_errors[bin] /= counts[bin];
    results.error_inside /= inside;
    results.error_outside /= static_cast<double>(squares.size()) - inside;
  }

  void measure_region(DensityGuidedResults& results) const {
    constexpr int kFirst = 45;
    constexpr int kCount = 90;
    Matrix states = Matrix::Zero(kCount, 2);
    states.col(0) =
        Vector::LinSpaced(kCount, kFirst, kFirst + kCount - 1) * (std::numbers::pi_v<float> / 180);
    std::vector<float> depth(kCount);
    std::vector<std::uint8_t> outside(kCount);
    region_->measure(states, depth, outside);
    results.flagged_low =
        kFirst + static_cast<double>(std::ranges::find(outside, 1) - outside.begin());
    results.flagged_high =
        results.flagged_low + static_cast<double>(std::ranges::count(outside, 1) - 1);
  }

  // Stable-Baselines3's defaults, on unscaled rewards, from rest.
  PendulumTally papers_agent(int penalty, std::size_t seed,
                             const std::function<void(const Progress&)>& on_step) const {
    const int width = options_.quick ? 32 : 256;
    const Sac::Options sac{.hidden = {width, width},
                           .batch = width,
                           .updates = options_.quick ? 3000 : 150'000,
                           .precision = "float32",
                           .rate = 3e-4,
                           .final_rate = 1,
                           .tau = 0.005,
                           .temperature = 1,
                           .entropy = -1,
                           .final_entropy = -1,
                           .warmup = 100,
                           .replay = 1'000'000};
    const fs::path stem = work_ / fmt::format("p{}-seed{}", penalty, seed);
    const fs::path result_file = stem.string() + ".tally.safetensors";
    KeptTally kept;
    if (fs::exists(result_file)) {
      Checkpoint::restore(kept, Archive::load(result_file));
      on_step({*sac.updates, *sac.updates, "updates"});
      return kept.tally;
    }
    const auto environment = [&](int lanes) {
      return inlier::Penalty(region_, {.kind = "constant", .size = penalty}, RewardRange{},
                             Problem().discount)
          .around(make_learned_pendulum(model_, {.start = "rest"}, lanes), lanes);
    };
    Sac agent(sac,
              {.spec = Pendulum({}).spec(),
               .environment = environment,
               .reward_span = RewardScale::kSpan,
               .penalty_schedule = PenaltySchedule::constant},
              rng("agent").fork("seed", seed));
    train(agent, {.on_step = on_step, .warn = session_.on_note, .checkpoint = stem});
    Rng noise = rng("actions");
    FunctionPolicy stochastic(
        [&](const History& history, Rows actions) { agent.sample(history, noise, actions); });
    kept.tally = tally_pendulum(stochastic, agent.policy(), test_episodes(), rng("test"));
    Checkpoint::save(kept).save(result_file);
    CheckpointFiles(stem).remove();
    return kept.tally;
  }

  [[nodiscard]] PendulumTally our_agent(int seed) const {
    write_file(work_ / "logs.csv", to_csv(logs_));
    Json config = Json::parse(R"json({
      "data": {"files": "logs.csv", "episode": "episode", "actions": ["torque"],
               "observations": [{"name": "theta", "angle": true}, "omega"]},
      "reward": "-(theta^2 + 0.1*omega^2 + 0.001*torque^2)",
      "density": {"on": "theta"}})json");
    config["seed"] = options_.seed + seed;
    if (options_.quick)
      config.update({{"agent", {{"updates", 2000}}}, {"polish", {{"updates", 10}}}});
    const fs::path folder = work_ / fmt::format("defaults-seed{}", seed);
    run(Config(config, work_, builtins()), folder, session_);
    DeployedPolicy policy(load_controller(folder));
    return tally_pendulum(policy, policy, test_episodes(), rng("test"));
  }

  const ReproduceOptions& options_;
  fs::path work_;
  const Session& session_;
  Dataset logs_;
  Split split_;
  std::shared_ptr<Region> region_;
  std::shared_ptr<const Dynamics> model_;
};

}  // namespace

std::string reproduce_density_guided(const ReproduceOptions& options, const fs::path& out,
                                     const Session& session) {
  const std::string name =
      fmt::format("density-guided-{}{}", options.seed, options.quick ? "-quick" : "");
  OutputFolder folder(out, {"report.html", "results.json", "checkpoints"},
                      fmt::format("{}, {} seeds", name, options.seeds.value_or(kSeeds)),
                      session.on_note);
  fs::create_directories(folder.checkpoints() / name);
  const DensityGuidedResults results =
      Experiment(options, folder.checkpoints() / name, session).results();
  folder.publish({{"report.html", density_guided_page(results)},
                  {"results.json", density_guided_json(results)}});
  return density_guided_text(results);
}

}  // namespace inlier
