#pragma once

#include <map>
#include <optional>

#include "inlier/controller/controller.hpp"
#include "inlier/pipeline/output_folder.hpp"
#include "inlier/report/run_report.hpp"
#include "stages.hpp"

namespace inlier {

/// What a training stage leaves behind.
struct Trained {
  graph::Graph policy;
  Metrics metrics;
  std::string unit;
  std::string choices = "{}";
  bool given_up = false;  ///< Whether its training was cut short, as it had fallen behind.
  int width = 0;          ///< Of a row. It is not stored: a result of format 1 needs it to be read.

  void checkpoint(Checkpoint& keep);
};

/// What runs from logs and on-line runs share: the folder, the stages, training the agent, and
/// the files that they end with.
class RunWriter {
 public:
  /// Whether the job ends in a policy. One that does not never takes a policy's place.
  enum class Makes : std::uint8_t { models, policy };

  /// `inputs` is whatever decides the result besides the config.
  RunWriter(const Config& config, const Json& inputs, const std::filesystem::path& out,
            const Session& session, Makes makes = Makes::policy);

  /// Trains the configured agent, or finds it trained, and keeps its best policy by `best`. It
  /// gives up after a quarter of the work if no policy has by then had the return `to_beat`.
  Trained train_agent(const Json& inputs, const Problem& problem, BestPolicy best,
                      std::optional<double> to_beat = std::nullopt);

  /// Adds policy.pt and policy.safetensors to the files, with the verdict as it stands.
  void export_controller(Controller controller);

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

/// Why inlier chose the value of this key, in a few words.
std::string reason_for(const std::string& key);

}  // namespace inlier
