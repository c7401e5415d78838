#include "inlier/kernels/worker_pair.hpp"

#include <algorithm>

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace inlier::kernels {
namespace {

using namespace std::chrono_literals;

constexpr auto kTrial = 8ms;  // Work between two judgements of whether sharing pays.
constexpr auto kShortestRest = 8ms;
constexpr auto kLongestRest = 2s;
constexpr auto kLongestSpin = 1ms;

#ifdef __SSE2__
void relax() { _mm_pause(); }

// Adam's moments for dead units decay into denormals, which many x86 cores handle slowly.
class FlushDenormals {
 public:
  FlushDenormals() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushDenormals() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
};
#else
void relax() {}
struct FlushDenormals {};
#endif

// Spins until `done`, and gives up after kLongestSpin.
template <class Done>
bool spin_until(const Done& done) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestSpin;
  do {
    for (int spin = 0; spin < 64; ++spin) {
      if (done()) return true;
      relax();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

}  // namespace

WorkerPair::WorkerPair(int threads) {
  if (threads > 1) helper_ = std::thread([this] { help(); });
}

WorkerPair::~WorkerPair() {
  if (!helper_.joinable()) return;
  job_ = Job::stop;
  job_.notify_one();
  helper_.join();
}

int WorkerPair::parts() {
  if (!sharing_ && helper_.joinable()) sharing_ = Clock::now() >= rest_ends_;
  return sharing_ ? 2 : 1;
}

void WorkerPair::run(int count, const void* task, Call call) {
  [[maybe_unused]] const FlushDenormals flush;
  if (count == 1 || !sharing_) {
    for (int index = 0; index < count; ++index) call(task, index);
    return;
  }
  task_ = task;
  call_ = call;
  const auto start = Clock::now();
  job_ = Job::offered;
  if (asleep_) job_.notify_one();
  call(task, 0);
  const auto finished_own = Clock::now();

  Job offered = Job::offered;
  const bool unhelped =
      job_.load() == Job::offered && job_.compare_exchange_strong(offered, Job::none);
  if (unhelped) {
    call(task, 1);
  } else {
    while (!spin_until([&] { return job_.load() == Job::none; })) std::this_thread::yield();
  }
  const auto now = Clock::now();
  worked_ += now - start;
  // Waiting no longer than our own task took is no worse than working alone.
  const auto second = now - finished_own;
  lost_ += unhelped ? second : std::max(second - (finished_own - start), Clock::duration::zero());
  if (worked_ >= kTrial) judge(now);
}

void WorkerPair::judge(Clock::time_point now) {
  if (lost_ * 5 > worked_) {
    rest_ = std::clamp<Clock::duration>(rest_ * 4, kShortestRest, kLongestRest);
    rest_ends_ = now + rest_;
    sharing_ = false;
  } else {
    rest_ /= 2;
  }
  worked_ = lost_ = {};
}

void WorkerPair::help() {
  [[maybe_unused]] const FlushDenormals flush;
  while (true) {
    if (!spin_until([&] { return job_.load() != Job::none; })) {
      asleep_ = true;
      job_.wait(Job::none);
      asleep_ = false;
    }
    Job job = Job::offered;
    if (job_.compare_exchange_strong(job, Job::taken)) {
      call_(task_, 1);
      job_.store(Job::none, std::memory_order_release);
    } else if (job == Job::stop) {
      return;
    }
  }
}

}  // namespace inlier::kernels
