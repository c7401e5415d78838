#pragma once

#include <map>
#include <optional>

#include "inlier/nn/deployed.hpp"
#include "inlier/nn/torchscript.hpp"
#include "inlier/pipeline/output_folder.hpp"
#include "inlier/report/run_report.hpp"
#include "stages.hpp"

namespace inlier {

/// What a training stage leaves behind.
struct Trained {
  Script script;
  int window = 1;
  Metrics metrics;
  std::string unit;
  std::string choices = "{}";

  void checkpoint(Checkpoint& keep);
};

/// What runs from logs and on-line runs share: the folder, the stages, training the agent, and
/// the files that they end with.
class Job {
 public:
  /// `inputs` is whatever decides the result besides the config.
  Job(const Config& config, const Json& inputs, const std::filesystem::path& out,
      const Session& session);

  /// Trains the configured agent, or finds it trained, and keeps its best policy by `best`.
  Trained train_agent(const Json& inputs, const Problem& problem, BestPolicy best);

  /// Adds policy.pt and policy.safetensors to the files, and loads the former as users will.
  std::unique_ptr<nn::ScriptPolicy> export_policy(const Spec& spec, const Trained& agent,
                                                  const std::optional<Script>& region,
                                                  const nn::Safeguards& safeguards = {});

  /// Fills in the keys of a config section that were left open.
  void record_choices(const std::string& section, const Json& choices);
  /// Adds curves to the report, and rewrites the metrics files.
  void record_curves(const Metrics& metrics);

  /// Writes every file, and returns the summary.
  Json finish();

  OutputFolder folder;
  Stages stages;
  RunReport report;
  Json summary;
  std::map<std::string, std::string> files;

 private:
  void write_curves(const Metrics& more) const;

  const Config& config_;
  Json resolved_;
};

/// The bytes of a policy.pt.
std::string compile_policy(const Spec& spec, const Trained& trained,
                           const nn::Safeguards& safeguards = {});

/// Why inlier chose the value of this key, in a few words.
std::string reason_for(const std::string& key);

}  // namespace inlier
