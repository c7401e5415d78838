#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "inlier/core/agent.hpp"

namespace inlier::cli {

/// Progress on standard error: a bar on a terminal, and an occasional line elsewhere. Each stage
/// leaves one line when it ends. For one thread.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  /// Ends the line, so that an error message starts on its own.
  ~ProgressDisplay();

  /// Cheap enough for every step. A stage ends at its total, or when another begins; a total of 0
  /// means that its length is unknown. The rate counts from the first call, so it suits a resume.
  void update(std::string_view stage, const Progress& progress, std::string_view detail);
  /// A line that stays, above the bar.
  void note(std::string_view line);

 private:
  using Clock = std::chrono::steady_clock;

  void draw();
  void finish(bool stopped);
  /// Replaces the bar with a line that stays.
  void leave(std::string_view line) const;
  [[nodiscard]] double seconds() const;
  /// Empty until there is a rate to show.
  [[nodiscard]] std::string rate() const;

  bool terminal_;
  bool running_ = false;
  std::string stage_;
  std::string unit_;
  std::string detail_;
  std::int64_t first_ = 0;
  std::int64_t done_ = 0;
  std::int64_t total_ = 0;
  Clock::time_point started_;
  Clock::time_point next_draw_;
};

}  // namespace inlier::cli
