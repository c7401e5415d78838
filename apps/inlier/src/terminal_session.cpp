#include "terminal_session.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "inlier/cli/progress.hpp"

namespace inlier::cli {
namespace {

std::atomic<bool> interrupted = false;

void give_up(int /*signal*/) {
  constexpr std::string_view kMessage = "\ninlier: interrupted; run the same command to resume\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(130);
}

void ask_to_stop(int /*signal*/) {
  constexpr itimerval kTimeToSave{.it_value = {.tv_sec = 1, .tv_usec = 500'000}};
  if (!interrupted.exchange(true)) setitimer(ITIMER_REAL, &kTimeToSave, nullptr);
}

}  // namespace

void stop_if_interrupted() {
  if (interrupted) throw Interrupted();
}

Session terminal_session(const Hardware& hardware) {
  std::signal(SIGALRM, give_up);
  std::signal(SIGINT, ask_to_stop);
  std::signal(SIGTERM, ask_to_stop);
  const auto display = std::make_shared<ProgressDisplay>();
  return {.hardware = hardware,
          .on_progress =
              [display](std::string_view stage, const Progress& progress, std::string_view detail) {
                display->update(stage, progress, detail);
                stop_if_interrupted();
              },
          .on_note = [display](const std::string& note) { display->note(note); }};
}

void print_report_path(const std::filesystem::path& folder) {
  fmt::println("Report: {}",
               std::filesystem::absolute(folder / "report.html").lexically_normal().string());
}

}  // namespace inlier::cli
