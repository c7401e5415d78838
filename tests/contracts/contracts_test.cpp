// Every built-in kind keeps its contracts, and each contract catches the fault that it is for.
#include "inlier/contracts/contracts.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "inlier/agents/clone.hpp"
#include "inlier/density/gmm_density.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/nn/runtime.hpp"
#include "inlier/pipeline/builtins.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/linear_model.hpp"

namespace inlier {

void PrintTo(const Contract& contract, std::ostream* out) {
  *out << contract.section << " " << contract.kind << ": " << contract.claim;
}

namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class BuiltIn : public ::testing::TestWithParam<Contract> {};
INSTANTIATE_TEST_SUITE_P(Contracts, BuiltIn, ::testing::ValuesIn(contracts_of(builtins())));

TEST_P(BuiltIn, Holds) {
  nn::prepare({});
  EXPECT_EQ(GetParam().breach(), std::nullopt);
}

enum class Fault : std::uint8_t {
  none,
  own_generator,
  fixed_seed,
  forgets,
  other_export,
  odd_choice,
  never_learns,
  no_wrap,
  infinite,
  no_range,
  endless,
  peeks,
  wrong_slopes,
};

std::uint64_t unseeded() {
  static std::uint64_t draws = 0;
  return ++draws;
}

class FaultyAgent final : public Agent, Policy {
 public:
  FaultyAgent(Fault fault, const Problem& problem, Rng rng)
      : fault_(fault), inner_({.hidden = {4}}, problem, seeded(rng)) {}

  void step(Metrics& metrics) override {
    if (fault_ != Fault::never_learns) inner_.step(metrics);
  }
  [[nodiscard]] Progress progress() const override { return inner_.progress(); }
  Policy& policy() override { return *this; }
  [[nodiscard]] Json choices() const override {
    return fault_ == Fault::odd_choice ? Json{{"undeclared", 1}} : Json::object();
  }
  void checkpoint(Checkpoint& keep) override {
    if (fault_ != Fault::forgets) inner_.checkpoint(keep);
  }

 private:
  [[nodiscard]] Rng seeded(Rng given) const {
    if (fault_ == Fault::own_generator) return Rng(unseeded());
    return fault_ == Fault::fixed_seed ? Rng(1) : given;
  }
  [[nodiscard]] int window() const override { return inner_.policy().window(); }
  [[nodiscard]] graph::Value describe(graph::Value rows) const override {
    return inner_.policy().describe(rows);
  }
  void act(const History& history, Rows actions) override {
    inner_.policy().act(history, actions);
    if (fault_ == Fault::other_export) actions.rightCols(1).array() += 0.01F;
  }

  Fault fault_;
  mutable Clone inner_;
};

class FaultyPlant final : public Plant {
 public:
  explicit FaultyPlant(Fault fault) : fault_(fault), spec_(inner_.spec()) {
    if (fault == Fault::no_range) spec_.observations[1] = {"omega"};
  }

  [[nodiscard]] const Spec& spec() const override { return spec_; }
  [[nodiscard]] int episode_length() const override {
    return fault_ == Fault::endless ? INT_MAX : 200;
  }
  [[nodiscard]] std::vector<double> start(std::int64_t episode, Rng& rng) const override {
    Rng own(unseeded());
    return inner_.start(episode, fault_ == Fault::own_generator ? own : rng);
  }
  double step(std::span<double> state, std::span<const float> action, Rng& rng) const override {
    if (fault_ == Fault::forgets) ++hidden_;
    return fault_ == Fault::infinite ? HUGE_VAL : hidden_ + inner_.step(state, action, rng);
  }
  void observe(std::span<const double> state, Rng& rng, std::span<float> out) const override {
    inner_.observe(state, rng, out);
    if (fault_ == Fault::no_wrap) out[0] = static_cast<float>(state[0]);
  }

 private:
  Fault fault_;
  Pendulum inner_{{}};
  Spec spec_;
  mutable double hidden_ = 0;
};

class FaultyDensity final : public Density {
 public:
  explicit FaultyDensity(Fault fault) : fault_(fault) {}

  void fit(ConstRows points, std::span<const double> periods, Rng& rng) override {
    const std::vector<double> none(periods.size());
    inner_.fit(points, fault_ == Fault::no_wrap ? none : periods, rng);
    if (fault_ == Fault::own_generator) shift_ = static_cast<float>(unseeded());
    if (fault_ == Fault::forgets || fault_ == Fault::other_export) shift_ = 1;
  }
  void log_density(ConstRows points, std::span<float> out) const override {
    inner_.log_density(points, out);
    for (float& value : out) {
      value = fault_ == Fault::infinite ? std::log(std::exp(value)) : value + shift_;
    }
  }
  [[nodiscard]] graph::Value describe(graph::Value point) const override {
    return inner_.describe(point);
  }
  [[nodiscard]] Json choices() const override { return Json::object(); }
  void checkpoint(Checkpoint& keep) override {
    inner_.checkpoint(keep);
    if (fault_ != Fault::forgets) keep("shift", shift_);
  }

 private:
  Fault fault_;
  GmmDensity inner_{{.units = 2}};
  float shift_ = 0;
};

class FaultyModel final : public WorldModel {
 public:
  struct Options {
    static constexpr Traits kTraits{.has_slopes = true};
    void keys(Keys& /*key*/) {}
  };

  FaultyModel(Fault fault, const Spec& spec)
      : fault_(fault), member_(std::make_shared<Member>(fault, spec)) {}

  void fit(const Dataset& data, const Split& split, Rng /*rng*/, const Train& /*train*/) override {
    const auto rows = anchors(fault_ == Fault::peeks ? whole(data) : split.training, 1, 1);
    if (fault_ != Fault::never_learns) member_->linear = LeastSquares(data, rows, 1).solve();
    if (fault_ == Fault::own_generator) noise_(0, 0) = static_cast<float>(unseeded());
  }
  [[nodiscard]] Members members() const override { return {member_}; }
  [[nodiscard]] const Matrix& noise() const override { return noise_; }
  void checkpoint(Checkpoint& keep) override {
    keep("noise", noise_);
    if (fault_ != Fault::forgets) keep("linear", member_->linear);
  }

 private:
  struct Member final : Dynamics {
    Member(Fault given, const Spec& spec) : fault(given), linear(spec, 1) {}
    [[nodiscard]] int window() const override { return 1; }
    void predict(const History& history, int first_lane, Rows next) const override {
      linear.predict(history, first_lane, next);
    }
    [[nodiscard]] PullBack pull_back(int lanes) const override {
      if (fault != Fault::wrong_slopes) return linear.pull_back(lanes);
      return [](const History&, const Matrix&, Matrix&) {};
    }

    Fault fault;
    LinearModel linear;
  };

  Fault fault_;
  std::shared_ptr<Member> member_;
  Matrix noise_ = Matrix::Zero(1, 2);
};

struct NoKeys {
  void keys(Keys& /*key*/) {}
};

std::vector<std::string> breaches(const Registry& registry) {
  std::vector<std::string> found;
  for (const Contract& contract : contracts_of(registry)) {
    if (const auto breach = contract.breach()) found.push_back(*breach);
  }
  return found;
}

std::vector<std::string> agent_breaches(Fault fault) {
  Registry registry;
  registry.agents.add<NoKeys>("faulty", "", [fault](NoKeys, const Problem& problem, Rng rng) {
    return std::make_unique<FaultyAgent>(fault, problem, rng);
  });
  return breaches(registry);
}

std::vector<std::string> plant_breaches(Fault fault) {
  Registry registry;
  registry.environments.add<NoKeys>("faulty", "", [fault](NoKeys, int lanes) {
    return simulate(std::make_shared<FaultyPlant>(fault), lanes);
  });
  return breaches(registry);
}

std::vector<std::string> density_breaches(Fault fault) {
  Registry registry;
  registry.densities.add<NoKeys>(
      "faulty", "", [fault](NoKeys) { return std::make_unique<FaultyDensity>(fault); });
  return breaches(registry);
}

std::vector<std::string> model_breaches(Fault fault) {
  Registry registry;
  registry.world_models.add<FaultyModel::Options>(
      "faulty", "", [fault](FaultyModel::Options, const ModelContext& context) {
        return std::make_unique<FaultyModel>(fault, context.spec);
      });
  return breaches(registry);
}

auto says(const char* words) { return Contains(HasSubstr(words)); }

TEST(Contracts, CatchAFaultyAgent) {
  EXPECT_THAT(agent_breaches(Fault::none), IsEmpty());
  EXPECT_THAT(agent_breaches(Fault::own_generator), says("one seed gives two policies"));
  EXPECT_THAT(agent_breaches(Fault::fixed_seed), says("two seeds give the same policy"));
  EXPECT_THAT(agent_breaches(Fault::forgets), says("another path once resumed"));
  EXPECT_THAT(agent_breaches(Fault::other_export), says("'drag' from the exported act()"));
  EXPECT_THAT(agent_breaches(Fault::odd_choice), says("undeclared"));
  EXPECT_THAT(agent_breaches(Fault::never_learns), says("leave its policy unchanged"));
}

TEST(Contracts, CatchAFaultyPlant) {
  EXPECT_THAT(plant_breaches(Fault::none), IsEmpty());
  EXPECT_THAT(plant_breaches(Fault::own_generator), says("one seed gives two paths"));
  EXPECT_THAT(plant_breaches(Fault::forgets), says("another path once resumed"));
  EXPECT_THAT(plant_breaches(Fault::no_wrap), says("wrap_angle"));
  EXPECT_THAT(plant_breaches(Fault::infinite), says("not finite"));
  EXPECT_THAT(plant_breaches(Fault::no_range), says("'omega' needs a range"));
  EXPECT_THAT(plant_breaches(Fault::endless), says("an episode goes on"));
}

TEST(Contracts, CatchAFaultyDensity) {
  EXPECT_THAT(density_breaches(Fault::none), IsEmpty());
  EXPECT_THAT(density_breaches(Fault::own_generator), says("one seed gives two fits"));
  EXPECT_THAT(density_breaches(Fault::forgets), says("differs once restored"));
  EXPECT_THAT(density_breaches(Fault::other_export), says("nats away"));
  EXPECT_THAT(density_breaches(Fault::no_wrap), says("where an angle wraps"));
  EXPECT_THAT(density_breaches(Fault::infinite), says("-inf"));
}

TEST(Contracts, CatchAFaultyWorldModel) {
  EXPECT_THAT(model_breaches(Fault::none), IsEmpty());
  EXPECT_THAT(model_breaches(Fault::own_generator), says("one seed gives two fits"));
  EXPECT_THAT(model_breaches(Fault::peeks), says("depends on the test rows"));
  EXPECT_THAT(model_breaches(Fault::forgets), says("differs once restored"));
  EXPECT_THAT(model_breaches(Fault::never_learns), says("no better than assuming no change"));
  EXPECT_THAT(model_breaches(Fault::wrong_slopes), says("is not that of predict()"));
}

TEST(Contracts, CatchAKindThatAnotherHides) {
  Registry registry;
  registry.densities.add<GmmDensity>("twin");
  registry.densities.add<GmmDensity>("twin");
  EXPECT_THAT(breaches(registry), says("the same name"));
}

}  // namespace
}  // namespace inlier
