#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "inlier/controller/controller.hpp"
#include "inlier/pipeline/config.hpp"

namespace inlier {

/// Empty if a controller can act in models with these columns and units, and otherwise why not.
std::string mismatch(const Controller& controller, const Spec& spec, const LogUnits& units);

/// The controller that is on the plant now, which a run must beat.
class Incumbent {
 public:
  /// It is the run that `incumbent` names, or else the one that `out` holds, if that was made for
  /// the same columns and task. Throws InputError where a named one cannot be compared.
  Incumbent(const Config& config, const std::filesystem::path& out, const Spec& spec,
            const LogUnits& units);

  /// Null where there is none. It remembers the answer in the folder, so that a run which is
  /// repeated, or replaces one that failed, is still judged against the same controller.
  [[nodiscard]] std::shared_ptr<const Controller> before(const Controller& ours) const;
  [[nodiscard]] bool is_named() const { return named_; }

 private:
  [[nodiscard]] std::filesystem::path record_of(const Controller& controller) const;

  std::filesystem::path out_;
  bool named_;
  bool in_this_folder_ = false;
  std::shared_ptr<const Controller> found_;
};

}  // namespace inlier
