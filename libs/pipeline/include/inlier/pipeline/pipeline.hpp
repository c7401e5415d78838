#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "inlier/pipeline/config.hpp"

namespace inlier {

/// How a job runs, as opposed to what it computes.
struct Session {
  Hardware hardware;
  /// Stages to compute again although their inputs are unchanged: dynamics, density, outcomes,
  /// clone, agent, ladder or polish.
  std::vector<std::string> redo;
  double checkpoint_seconds = 30;
  /// Optional. Called very often; it may throw Interrupted, and a checkpoint is then saved.
  std::function<void(std::string_view stage, const Progress&, std::string_view detail)> on_progress;
  /// Optional.
  std::function<void(const std::string&)> on_note;
  /// Optional. Called with the file that is to hold a stage's result, which it may supply.
  std::function<void(const std::filesystem::path&)> before_stage;
};

// The next three return the summary: `data`, `verdict` and the figures measured.

/// Reads the logs, and says whether they can support a policy. Trains and writes nothing.
Json check(const Config& config, const Session& session = {});

/// Fits the world model and the density.
Json fit(const Config& config, const std::filesystem::path& out, const Session& session = {});

/// The whole job. Run again, it resumes, and redoes only the stages whose inputs changed.
Json run(const Config& config, const std::filesystem::path& out, const Session& session = {});

struct EvaluateOptions {
  /// A built-in plant, as a kind or an object. Empty: the run's world model, or its own plant.
  std::string env;
  int episodes = 1000;
  std::int64_t seed = 0;
  /// Optional: an expression, to count the episodes in which it ever holds.
  std::string count;
};

/// Scores the controller in a run's folder. It needs nothing outside that folder.
Json evaluate(const std::filesystem::path& folder, const EvaluateOptions& options,
              const Registry& registry);

}  // namespace inlier
