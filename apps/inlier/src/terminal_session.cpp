#include "terminal_session.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "progress.hpp"

namespace inlier::cli {
namespace {

std::atomic<bool> interrupted = false;

void give_up(int /*signal*/) { _exit(130); }

void ask_to_stop(int /*signal*/) {
  if (!interrupted.exchange(true)) alarm(2);
}

}  // namespace

Session terminal_session(const Hardware& hardware) {
  std::signal(SIGALRM, give_up);
  std::signal(SIGINT, ask_to_stop);
  std::signal(SIGTERM, ask_to_stop);
  // A file size limit then fails a write, as a full disk does, and is reported.
  std::signal(SIGXFSZ, SIG_IGN);
  const auto display = std::make_shared<ProgressDisplay>();
  return {.hardware = hardware,
          .on_progress =
              [display](std::string_view stage, const Progress& progress, std::string_view detail) {
                display->update(stage, progress, detail);
                if (interrupted) throw Interrupted();
              },
          .on_note = [display](const std::string& note) { display->note(note); }};
}

void print_report_path(const std::filesystem::path& folder) {
  fmt::println("Report: {}",
               std::filesystem::absolute(folder / "report.html").lexically_normal().string());
}

}  // namespace inlier::cli
