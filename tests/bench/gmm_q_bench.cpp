// All the work of training on doya-pendulum, in microseconds a decision, over spans of episodes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "inlier/agents/gmm_q.hpp"
#include "inlier/envs/doya_pendulum.hpp"
#include "measure.hpp"

int main() try {
  using namespace inlier;
  const auto plant = std::make_shared<DoyaPendulum>(DoyaPendulum::Options{});
  const Problem problem{.spec = plant->spec(),
                        .discount = GmmQOptions::kDiscount,
                        .environment = [&](int lanes) { return simulate(plant, lanes); }};
  std::vector<std::string> entries;
  for (const GmmQOptions& options : {GmmQOptions::online(), GmmQOptions{}}) {
    GmmQ agent(options, problem, Rng(1));
    Metrics unused;
    for (const int last : {12, 60, 120, 240}) {
      const auto first = agent.progress().done + 1;
      int decisions = 0;
      const double taken = microseconds_for([&] {
        for (; agent.progress().done < last; ++decisions) agent.step(unused);
      });
      entries.push_back(fmt::format(R"("{}, episodes {} to {}": {})", options.preset, first, last,
                                    taken / decisions));
    }
  }
  fmt::print("{{{}}}\n", fmt::join(entries, ", "));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
