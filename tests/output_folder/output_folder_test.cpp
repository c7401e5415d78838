#include "inlier/pipeline/output_folder.hpp"

#include "inlier/core/files.hpp"
#include "support/scratch.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;

class Results : public ::testing::Test {
 protected:
  void SetUp() override {
    open("old").publish({{"a.safetensors", "old"}, {"policy.pt", "old"}, {"stale", "old"}});
  }

  [[nodiscard]] OutputFolder open(const std::string& key) const {
    return {run, {"a.safetensors", "b", "policy.pt", "stale", "curves"}, key, nullptr};
  }

  testing::Scratch scratch;
  fs::path run = scratch / "run";
};

TEST_F(Results, AHalfReplacedResultIsRefusedUntilTheNextRunCompletesIt) {
  {
    OutputFolder folder = open("new");
    fs::create_directories(run / "b/obstacle");
    EXPECT_ANY_THROW(
        folder.publish({{"a.safetensors", "new"}, {"b", "new"}, {"policy.pt", "new"}}));
  }
  ASSERT_NE(read_file(run / "a.safetensors"), read_file(run / "policy.pt"));
  EXPECT_THAT([&] { OutputFolder::require_run(run); }, testing::refuses("from two results"));

  fs::remove_all(run / "b");
  EXPECT_TRUE(open("new").has_finished("policy.pt"));
  OutputFolder::require_run(run);
  EXPECT_EQ(read_file(run / "policy.pt"), "new");
  EXPECT_FALSE(fs::exists(run / "stale"));
  EXPECT_EQ(read_file(run / "earlier/1/policy.pt"), "old");
  EXPECT_FALSE(fs::exists(run / "earlier/2"));
}

TEST_F(Results, OtherWeightsUnderTheSameKeyKeepTheEarlierOnes) {
  open("old").publish({{"a.safetensors", "old"}, {"policy.pt", "old"}});
  EXPECT_FALSE(fs::exists(run / "earlier"));
  OutputFolder folder = open("old");
  write_file(run / "curves", "redone");
  folder.publish({{"a.safetensors", "redone"}, {"policy.pt", "redone"}});
  EXPECT_EQ(read_file(run / "earlier/1/policy.pt"), "old");
  EXPECT_FALSE(fs::exists(run / "earlier/1/curves"));
}

TEST_F(Results, AnEditMadeDuringARunIsKept) {
  OutputFolder folder = open("old");
  write_file(run / "stale", "my edit");
  folder.publish({{"a.safetensors", "old"}, {"policy.pt", "old"}});
  EXPECT_EQ(read_file(run / "earlier/1/stale"), "my edit");
}

}  // namespace
}  // namespace inlier
