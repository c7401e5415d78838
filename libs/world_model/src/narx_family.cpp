#include "inlier/world_model/narx_family.hpp"

#include "inlier/core/error.hpp"
#include "inlier/world_model/narx_search.hpp"

namespace inlier {

void NarxFamily::Options::keys(Keys& key) {
  key("members", members, "Models fitted; two in five are held out to score the policy")
      .at_least(1)
      .at_most(64);
  key("nonlinear", nonlinear, "Whether networks and polynomials are tried, or linear models alone");
}

void NarxFamily::fit(const Dataset& data, const Split& split, Rng rng, const Train& train) {
  NarxSearch search({.members = options_.members, .nonlinear = options_.nonlinear}, data, split,
                    threads_, rng);
  train(search);
  if (search.best().empty()) {
    throw InputError(
        "dynamics.kind: no model of this kind suits {} columns and {} rows. It needs few columns, "
        "and several rows for each weight. Leave the key out.",
        data.spec.width(), data.rows.rows());
  }
  ensemble_ = search.best().ensemble;
}

}  // namespace inlier
