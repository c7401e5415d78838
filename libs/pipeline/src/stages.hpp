#pragma once

#include <chrono>
#include <string>

#include "inlier/pipeline/pipeline.hpp"
#include "inlier/train/train.hpp"

namespace inlier {

/// Raise it when what a stage stores comes to mean something else, or is found to be wrong. Every
/// stored stage is then computed again.
inline constexpr int kStageFormat = 1;

/// A fingerprint of everything that a result depends on. The order of keys does not count, nor do
/// null ones, so a later release can add an optional key and still find its stored stages.
std::string key_of(const Json& inputs);
std::string key_of(const Archive& result);

/// `inputs`, and the program itself too if a kind from outside inlier computes the stage.
Json with_code(Json inputs, bool built_in);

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
    return find_or_make(
        stage, inputs,
        [&](const TrainOptions& options) {
          compute(options);
          return Checkpoint::save(result);
        },
        [&](const Archive& archive) { Checkpoint::restore(result, archive); });
  }

  /// Whether run() would reuse a result.
  [[nodiscard]] bool keeps(const std::string& stage, const Json& inputs) const;

  /// Charges the time since the last lap to `stage`.
  void lap(const std::string& stage);
  [[nodiscard]] const Json& seconds() const { return seconds_; }

  /// Shown beside the progress bar.
  std::string detail;

 private:
  using Make = std::function<Archive(const TrainOptions&)>;
  using Restore = std::function<void(const Archive&)>;

  [[nodiscard]] std::filesystem::path file_of(const std::string& stage, const Json& inputs) const;
  std::string find_or_make(const std::string& stage, const Json& inputs, const Make& make,
                           const Restore& restore);
  [[nodiscard]] Archive reuse(const std::string& stage, const std::filesystem::path& file,
                              const Restore& restore) const;
  void note(const std::string& text) const;

  std::filesystem::path folder_;
  const Session& session_;
  Json seconds_ = Json::object();
  std::chrono::steady_clock::time_point lap_start_ = std::chrono::steady_clock::now();
};

}  // namespace inlier
