#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "inlier/cli/progress.hpp"
#include "inlier/pipeline/pipeline.hpp"

namespace inlier::python {

/// A Session that another thread can watch and stop.
class WatchedSession {
 public:
  /// A stage, the work done, its total and a detail; or a note, which has only the last.
  using Line = std::tuple<std::string, std::int64_t, std::int64_t, std::string>;

  /// With `prints`, progress also goes to standard error.
  WatchedSession(Session session, bool prints) : session_(std::move(session)), prints_(prints) {}

  [[nodiscard]] const Session& session() const { return session_; }
  void stop() { stopped_ = true; }

  [[nodiscard]] std::vector<Line> progress() {
    const std::scoped_lock lock(mutex_);
    return lines_;
  }

  template <Json (*Job)(const Config&, const std::filesystem::path&, const Session&)>
  std::string perform(const Config& config, const std::filesystem::path& out) {
    cli::ProgressDisplay display;
    Session shown = session_;
    shown.on_progress = [&](std::string_view stage, const Progress& done, std::string_view detail) {
      if (prints_) display.update(stage, done, detail);
      record({std::string(stage), done.done, done.total, std::string(detail)});
      if (stopped_) throw Interrupted();
    };
    shown.on_note = [&](const std::string& note) {
      if (prints_) display.note(note);
      record({"", 0, 0, note});
    };
    return to_text(Job(config, out, shown));
  }

 private:
  void record(Line line) {
    const std::scoped_lock lock(mutex_);
    const std::string& stage = std::get<0>(line);
    const auto earlier = std::ranges::find_if(
        lines_, [&](const Line& each) { return !stage.empty() && std::get<0>(each) == stage; });
    (earlier == lines_.end() ? lines_.emplace_back() : *earlier) = std::move(line);
  }

  Session session_;
  bool prints_;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::vector<Line> lines_;
};

}  // namespace inlier::python
