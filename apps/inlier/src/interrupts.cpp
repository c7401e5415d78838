#include "interrupts.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "inlier/core/error.hpp"

namespace inlier::cli {
namespace {

std::atomic<bool> interrupted = false;

extern "C" void give_up(int /*signal*/) { _exit(130); }

extern "C" void ask_to_stop(int /*signal*/) {
  interrupted = true;
  alarm(2);
}

}  // namespace

void catch_interrupts() {
  std::signal(SIGALRM, give_up);
  std::signal(SIGINT, ask_to_stop);
  std::signal(SIGTERM, ask_to_stop);
}

void stop_if_interrupted() {
  if (interrupted) throw Interrupted();
}

}  // namespace inlier::cli
