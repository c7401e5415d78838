#include "inlier/core/verdict.hpp"

#include <array>
#include <nlohmann/json.hpp>

namespace inlier {

std::string_view to_string(Status status) {
  constexpr std::array kNames = {"ok", "caution", "do-not-deploy"};
  return kNames.at(static_cast<std::size_t>(status));
}

void to_json(Json& json, const Verdict& verdict) {
  std::vector<Verdict::Reason> reasons = verdict.reasons;
  std::ranges::stable_sort(reasons, std::greater(), &Verdict::Reason::status);
  json = {{"status", to_string(verdict.status())}, {"reasons", Json::array()}};
  for (const Verdict::Reason& reason : reasons) json["reasons"].push_back(reason.text);
}

}  // namespace inlier
