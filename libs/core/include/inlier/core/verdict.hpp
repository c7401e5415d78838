#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "inlier/core/json.hpp"

namespace inlier {

enum class Status : std::uint8_t { ok, caution, do_not_deploy };

/// "ok", "caution" or "do-not-deploy".
std::string_view to_string(Status status);

/// Whether to trust a policy, and why.
struct Verdict {
  struct Reason {
    Status status;
    std::string text;  ///< Plain sentences: what was found, and what to log or change next.
    /// A doubt about what the logs can show, which the gain's interval may later settle.
    bool provisional = false;
  };
  std::vector<Reason> reasons;

  void add(Status status, std::string text) { reasons.push_back({status, std::move(text)}); }
  void add_provisional(Status status, std::string text) {
    reasons.push_back({status, std::move(text), true});
  }

  /// The worst of its reasons.
  [[nodiscard]] Status status() const {
    Status worst = Status::ok;
    for (const Reason& reason : reasons) worst = std::max(worst, reason.status);
    return worst;
  }
};

/// {"status": ..., "reasons": [...]}, with the worst reason first.
void to_json(Json& json, const Verdict& verdict);

}  // namespace inlier
