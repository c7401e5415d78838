#include "inlier/train/train.hpp"

#include "inlier/core/files.hpp"
#include "support/scratch.hpp"

namespace inlier {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Counter final : public Learner {
 public:
  void step(Metrics& metrics) override {
    metrics.add("count", ++count_);
    ++steps_taken;
  }
  [[nodiscard]] Progress progress() const override { return {count_, 6, "steps"}; }
  void checkpoint(Checkpoint& keep) override { keep("count", count_); }

  int steps_taken = 0;

 private:
  int count_ = 0;
};

class Resuming : public ::testing::Test {
 protected:
  // Leaves checkpoints at steps 2 and 3.
  void SetUp() override {
    for (const int last : {2, 3}) {
      Counter counter;
      TrainOptions stopping = options;
      stopping.on_step = [&](const Progress& progress) {
        if (progress.done == last) throw Interrupted();
      };
      ASSERT_THROW(train(counter, stopping), Interrupted);
    }
  }

  int steps_to_finish() {
    Counter counter;
    const Curve curve = train(counter, options).curves().at(0);
    EXPECT_THAT(curve.steps, ElementsAre(2, 4, 6));
    EXPECT_THAT(curve.values, ElementsAre(1.5, 3.5, 5.5));
    return counter.steps_taken;
  }

  testing::Scratch folder;
  std::string warning;
  TrainOptions options{.points = 3,
                       .warn = [&](const std::string& text) { warning = text; },
                       .checkpoint = folder / "state"};
};

TEST_F(Resuming, GoesOnFromTheNewestCheckpointWithEachPointOnce) {
  EXPECT_EQ(steps_to_finish(), 3);
  EXPECT_EQ(warning, "");
}

TEST_F(Resuming, FallsBackFromADamagedCheckpointWithAWarning) {
  write_file(folder / "state.safetensors", "");
  EXPECT_EQ(steps_to_finish(), 4);
  EXPECT_THAT(warning, HasSubstr("state.safetensors: the file is damaged"));
}

TEST_F(Resuming, RefusesTheStateOfOtherCodeAndSaysWhatToDelete) {
  Archive other = Archive::load(folder / "state.safetensors");
  other.tensors["learner.count"] = Tensor::of(std::vector<double>{3});
  other.save(folder / "state.safetensors");
  EXPECT_THAT([&] { steps_to_finish(); }, testing::refuses("state.* to train this again"));
}

TEST_F(Resuming, NeverStartsAfreshInSilence) {
  write_file(folder / "state.safetensors", "");
  write_file(folder / "state.previous.safetensors", "");
  EXPECT_THAT([&] { steps_to_finish(); }, testing::refuses("No earlier checkpoint"));
}

}  // namespace
}  // namespace inlier
