#pragma once

#include <chrono>
#include <string>

#include "inlier/pipeline/pipeline.hpp"
#include "inlier/train/train.hpp"

namespace inlier {

/// A fingerprint of everything that a result depends on.
std::string key_of(const Json& inputs);
std::string key_of(const Archive& result);

/// Keeps each stage's result under a fingerprint of its inputs, and times the stages.
class Stages {
 public:
  Stages(std::filesystem::path folder, const Session& session)
      : folder_(std::move(folder)), session_(session) {}

  /// Restores `result` if it is kept; otherwise calls `compute` to fill it. Returns the result's
  /// own fingerprint, for the inputs of later stages. `compute` takes TrainOptions that are set
  /// up to resume and to show progress.
  template <class Result, class Compute>
  std::string run(const std::string& stage, const Json& inputs, Result& result, Compute compute) {
    const Archive archive = find_or_make(stage, inputs, [&](const TrainOptions& options) {
      compute(options);
      return Checkpoint::save(result);
    });
    Checkpoint::restore(result, archive);
    return key_of(archive);
  }

  /// Charges the time since the last lap to `stage`.
  void lap(const std::string& stage);
  [[nodiscard]] const Json& seconds() const { return seconds_; }

  /// Shown beside the progress bar.
  std::string detail;

 private:
  Archive find_or_make(const std::string& stage, const Json& inputs,
                       const std::function<Archive(const TrainOptions&)>& make);

  std::filesystem::path folder_;
  const Session& session_;
  Json seconds_ = Json::object();
  std::chrono::steady_clock::time_point lap_start_ = std::chrono::steady_clock::now();
};

}  // namespace inlier
