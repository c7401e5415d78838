#include "inlier/reproduce/gmm_q.hpp"

#include <deque>
#include <future>
#include <nlohmann/json.hpp>

#include "gmm_q_report.hpp"
#include "inlier/core/files.hpp"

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

std::string reproduce_gmm_q(const std::filesystem::path& out, bool quick, std::uint64_t seed,
                            int threads, const std::function<void(const Progress&)>& on_progress) {
  const int runs = quick ? 3 : 10;
  const int episodes = quick ? 20 : 120;
  std::filesystem::create_directories(out);

  // Run i has the same seed in every row.
  std::vector<SwingUpRow> rows = planned_rows();
  const std::int64_t total = std::ssize(rows) * runs;
  std::deque<std::future<SwingUpRun>> running;
  for (std::int64_t done = 0, started = 0; done < total; ++done) {
    on_progress({done, total, "runs"});
    for (; started < total && started < done + std::max(threads, 1); ++started) {
      running.push_back(std::async(std::launch::async, run_swing_up,
                                   config_of(rows[started / runs]), episodes,
                                   RunUntil::last_episode, Rng(seed).fork("run", started % runs)));
    }
    rows[done / runs].runs.push_back(running.front().get());
    running.pop_front();
  }
  on_progress({total, total, "runs"});

  Json results = {{"seed", seed}, {"episodes", episodes}, {"ceiling", kSwingUpCeiling}};
  for (const SwingUpRow& row : rows) {
    results["rows"].push_back({{"setting", row.setting},
                               {"forgetting", row.forgetting},
                               {"config", config_of(row)},
                               {"runs", row.runs}});
  }
  write_file(out / "results.json", to_text(results));
  write_file(out / "report.html", gmm_q_page(rows));
  return gmm_q_text(rows);
}

}  // namespace inlier
