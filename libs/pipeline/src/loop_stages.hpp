#pragma once

#include <future>

#include "inlier/agents/pid.hpp"
#include "prepared_logs.hpp"
#include "run_writer.hpp"

namespace inlier {

/// Tunes PID loops in the fitted models: as the run's agent, or to show what a network adds.
class LoopStages {
 public:
  /// `models_key` stands for everything in `models`.
  LoopStages(const Config& config, const PreparedLogs& logs, const FittedModels& models,
             const Json& models_key, RunWriter& writer);

  /// Whether the config's agent is `pid`.
  [[nodiscard]] bool is_the_agent() const;
  /// That agent's loops, as a policy.
  Trained agent();

  /// Begins the short search that report() needs, if `threads` leaves one for it.
  void search_ahead(int threads);
  /// Adds the settings, their margins and the controllers side by side to the summary and the
  /// report. `baseline` stands in for logged loops that were not found.
  void report(Policy& deployed, Policy& baseline);

 private:
  struct Tuned {
    std::vector<PidLoop> loops;
    Metrics metrics;
    std::string choices;
    void checkpoint(Checkpoint& keep);
  };

  [[nodiscard]] bool is_compared() const;
  [[nodiscard]] Tuned searched(const Json& keys, const TrainOptions& training) const;
  void tune(const std::string& stage, const Json& keys);
  [[nodiscard]] Problem problem(FittedModels::Members members) const;
  void describe(const char* key, std::span<const PidLoop> loops);
  [[nodiscard]] Json scored(const std::string& name, Policy& policy) const;

  const Config& config_;
  const PreparedLogs& logs_;
  const FittedModels& models_;
  RunWriter& writer_;
  Json inputs_;
  Pid::Options options_;
  Tuned tuned_;
  std::future<Tuned> ahead_;
};

}  // namespace inlier
