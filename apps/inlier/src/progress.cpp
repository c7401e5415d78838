#include "inlier/cli/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <indicators/details/stream_helper.hpp>
#include <sstream>

namespace inlier::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kStageWidth = 9;
constexpr std::string_view kEraseLine = "\r\033[K";

bool is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

// Progress that cannot be shown is no reason to stop a run.
void emit(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

// Users' names must not move the cursor.
std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char letter) { return letter < ' '; }, ' ');
  return result;
}

// No character is wider than its bytes, so `width` bytes always fit.
std::string fitted(std::string text, int width) {
  auto end = static_cast<std::size_t>(std::max(0, width));
  if (text.size() <= end) return text;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  text.resize(end);
  return text;
}

void append(std::string& line, std::string_view part) {
  if (!part.empty()) line.append("  ").append(part);
}

std::string duration(double seconds) {
  if (seconds < 60) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0);
  const auto whole = static_cast<std::int64_t>(std::min(seconds, 1e9));
  return whole < 3600 ? fmt::format("{} min {:02} s", whole / 60, whole % 60)
                      : fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

// The package's whole bars measure standard output, and set the process's locale.
std::string bar(double share, int width) {
  std::ostringstream text;
  indicators::details::BlockProgressScaleWriter(text, width).write(static_cast<float>(100 * share));
  return "│" + text.str() + "│";
}

}  // namespace

ProgressDisplay::ProgressDisplay() : terminal_(is_terminal()) {}

ProgressDisplay::~ProgressDisplay() {
  try {
    finish(std::uncaught_exceptions() > 0);
  } catch (const std::exception&) {
    emit("\n");  // Out of memory.
  }
}

void ProgressDisplay::update(std::string_view stage, const Progress& progress,
                             std::string_view detail) {
  const Clock::time_point now = Clock::now();
  const bool complete = progress.total > 0 && progress.done >= progress.total;
  if (!running_ && complete && stage == stage_) return;
  if (!running_ || stage != stage_) {
    finish(false);
    running_ = true;
    stage_ = stage;
    first_ = progress.done;
    started_ = next_draw_ = now;
  }
  done_ = progress.done;
  total_ = progress.total;
  unit_ = progress.unit;
  detail_ = detail;
  if (complete) {
    finish(false);
  } else if (now >= next_draw_) {
    // A log gets fewer lines the longer a stage runs.
    next_draw_ =
        now + (terminal_ ? 100ms : std::clamp<Clock::duration>((now - started_) / 4, 10s, 5min));
    draw();
  }
}

void ProgressDisplay::note(std::string_view line) {
  leave(line);
  if (running_ && terminal_) draw();
}

double ProgressDisplay::seconds() const {
  return std::chrono::duration<double>(Clock::now() - started_).count();
}

std::string ProgressDisplay::rate() const {
  const double elapsed = seconds();
  if (done_ <= first_ || elapsed < 0.05) return {};
  const double speed = static_cast<double>(done_ - first_) / elapsed;
  return speed >= 10 ? fmt::format("{:.0f}/s", speed) : fmt::format("{:.2g}/s", speed);
}

void ProgressDisplay::draw() {
  const std::string name = printable(fmt::format("{:<{}}", stage_, kStageWidth));
  const double share = total_ > 0 ? static_cast<double>(done_) / static_cast<double>(total_) : 0;
  std::string text = total_ > 0 ? fmt::format(" {:3}%", static_cast<int>(100 * share)) : "";
  const std::string speed = rate();
  const std::string left = total_ > 0 && !speed.empty()
                               ? duration(seconds() * static_cast<double>(total_ - done_) /
                                          static_cast<double>(done_ - first_)) +
                                     " left"
                               : "";
  const std::string count = total_ > 0 ? fmt::format("{}/{} {}", done_, total_, unit_) : "";
  if (!terminal_) {
    for (const std::string& part : {count, speed, left, detail_}) append(text, part);
    leave(name + (text.empty() ? "  started" : text));
    return;
  }

  // The last column stays empty, or the cursor would wrap. What matters least comes last.
  const int width = terminal_width() - 1;
  const int bar_width = total_ > 0 && width >= 40 ? std::min(width / 6, 30) : 0;
  const int room = width - static_cast<int>(name.size()) - (bar_width > 0 ? bar_width + 3 : 0);
  for (const std::string& part : {left, speed, detail_, count}) {
    if (std::ssize(text) + 2 + std::ssize(part) <= room) append(text, part);
  }
  if (text.empty()) append(text, detail_);
  const std::string head =
      bar_width > 0 && room >= 0 ? name + " " + bar(share, bar_width) : fitted(name, width);
  emit(fmt::format("\r{}{}\033[K", head, fitted(printable(text), room)));
}

void ProgressDisplay::finish(bool stopped) {
  if (!running_) return;
  running_ = false;
  std::string line = fmt::format("{:<{}}  {} {}", stage_, kStageWidth,
                                 stopped ? "stopped after" : "done in", duration(seconds()));
  if (total_ > 0) {
    append(line, done_ < total_ ? fmt::format("{}/{} {}", done_, total_, unit_)
                                : fmt::format("{} {}", done_, unit_));
  }
  append(line, rate());
  append(line, detail_);
  leave(line);
}

void ProgressDisplay::leave(std::string_view line) const {
  emit(fmt::format("{}{}\n", terminal_ ? kEraseLine : "", printable(line)));
}

}  // namespace inlier::cli
