#include <algorithm>
#include <cstdio>

#include "commands.hpp"
#include "inlier/contracts/contracts.hpp"
#include "inlier/nn/runtime.hpp"

namespace inlier::cli {

int contracts_command(const std::vector<std::string>& kinds, const Registry& registry) {
  std::vector<Contract> contracts = contracts_of(registry);
  std::vector<std::string> known;
  for (const Contract& contract : contracts) {
    if (known.empty() || known.back() != contract.kind) known.push_back(contract.kind);
  }
  for (const std::string& kind : kinds) {
    if (std::ranges::count(known, kind) == 0) {
      throw InputError("unknown kind '{}'. {}", kind, suggest(kind, known));
    }
  }
  std::erase_if(contracts, [&](const Contract& contract) {
    return !kinds.empty() && std::ranges::count(kinds, contract.kind) == 0;
  });

  nn::prepare({});
  std::size_t held = 0;
  for (const Contract& contract : contracts) {
    // The claim comes first, so that a crash shows where it happened.
    fmt::print("{} {}: {}: ", contract.section, contract.kind, contract.claim);
    std::fflush(stdout);
    const std::optional<std::string> breach = contract.breach();
    fmt::println("{}", breach ? "BROKEN: " + *breach : "ok");
    held += breach ? 0 : 1;
  }
  fmt::println("{} of {} contracts hold", held, contracts.size());
  return held == contracts.size() ? 0 : 1;
}

}  // namespace inlier::cli
