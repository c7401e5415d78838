// Agostini and Celaya's experiment.
#include <mutex>

#include "gmm_q_report.hpp"
#include "inlier/core/parallel.hpp"
#include "inlier/pipeline/output_folder.hpp"
#include "inlier/reproduce/papers.hpp"

namespace inlier {
namespace {

std::vector<SwingUpRow> planned_rows() {
  std::vector<SwingUpRow> rows;
  const auto plan = [&](const char* setting, const char* label, bool ours) {
    rows.push_back({setting, label, "plain"});
    rows.push_back({setting, label, "local"});
    if (ours) rows.push_back({setting, label, "matched"});
  };
  plan("paper", "Paper, literal", false);
  plan("paper-held", "Paper, held actions", false);
  plan("online", "Strictly on-line", true);
  plan("default", "Default (stores transitions)", true);
  return rows;
}

Json config_of(const SwingUpRow& row) {
  Json config = swing_up_config(row.setting);
  config["agent"]["forgetting"] = row.forgetting;
  return config;
}

}  // namespace

std::string reproduce_gmm_q(const ReproduceOptions& options, const std::filesystem::path& out,
                            const Session& session) {
  const int runs = options.seeds.value_or(options.quick ? 3 : 10);
  const int episodes = options.quick ? 20 : 120;
  OutputFolder folder(out, {"report.html", "results.json"},
                      fmt::format("gmm-q {} {} {}", options.seed, runs, episodes), session.on_note);

  // Run i has the same seed in every row.
  std::vector<SwingUpRow> rows = planned_rows();
  for (SwingUpRow& row : rows) row.runs.resize(runs);
  Progress progress{0, std::ssize(rows) * runs, "runs"};
  std::mutex mutex;
  parallel_for(static_cast<int>(progress.total), session.hardware.threads, [&](int task) {
    SwingUpRow& row = rows[task / runs];
    row.runs[task % runs] = run_swing_up(config_of(row), episodes, RunUntil::last_episode,
                                         Rng(options.seed).fork("run", task % runs));
    const std::scoped_lock lock(mutex);
    ++progress.done;
    if (session.on_progress) session.on_progress("gmm-q", progress, "");
  });

  Json results = {{"seed", options.seed}, {"episodes", episodes}, {"ceiling", kSwingUpCeiling}};
  for (const SwingUpRow& row : rows) {
    results["rows"].push_back({{"setting", row.setting},
                               {"forgetting", row.forgetting},
                               {"config", config_of(row)},
                               {"runs", row.runs}});
  }
  folder.publish({{"results.json", to_text(results)}, {"report.html", gmm_q_page(rows)}});
  return gmm_q_text(rows);
}

}  // namespace inlier
