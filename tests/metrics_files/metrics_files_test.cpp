#include "inlier/train/metrics_files.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <iterator>

#include "inlier/core/error.hpp"
#include "inlier/core/files.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;

class MetricsFiles : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override { fs::remove_all(folder); }

  std::string csv() {
    write_metrics_csv(metrics, folder / "metrics.csv");
    return read_file(folder / "metrics.csv");
  }
  std::string events(const std::string& run = "run") {
    write_tensorboard(metrics, folder / run);
    return read_file(folder / run / "events.out.tfevents.0.inlier");
  }

  const fs::path folder = fs::temp_directory_path() / fmt::format("inlier-metrics-{}", getpid());
  Metrics metrics;
};

TEST_F(MetricsFiles, CsvLeavesACellEmptyWhereATagHasNoValue) {
  EXPECT_EQ(csv(), "step\n");
  metrics.add("a", 0.1);
  metrics.flush(10);
  metrics.add("b", -2);
  metrics.flush(20);
  metrics.add("b", 1e-9);
  metrics.add("a", 3);
  metrics.flush(30);
  metrics.add("b", 4);
  metrics.flush(30);
  EXPECT_EQ(csv(), "step,a,b\n10,0.1,\n20,,-2\n30,3,1e-09\n30,,4\n");
}

TEST_F(MetricsFiles, CsvTagsStayText) {
  for (const char* tag : {"=1+1", "a,\"b\"\n"}) metrics.add(tag, 1);
  metrics.flush(0);
  EXPECT_EQ(csv(), "step,'=1+1,\"a,\"\"b\"\"\n\"\n0,1,1\n");
}

TEST_F(MetricsFiles, EventsMatchTensorBoardsOwnWriter) {
  metrics.add("a", 0.5);
  metrics.flush(300);
  std::string hex;
  for (const unsigned char byte : events()) hex += fmt::format("{:02x}", byte);
  // From its RecordWriter, for a version event and Event(step=300, summary={"a": 0.5}).
  EXPECT_EQ(hex,
            "0f000000000000006d532b091a0d627261696e2e4576656e743a32fc985129"
            "0f000000000000006d532b0910ac022a0a0a080a0161150000003fd27a4b76");
}

TEST_F(MetricsFiles, LaterStepsOnlyExtendTheEventFile) {
  Rng rng(1);
  std::string before = events();
  for (int step = 1; step <= 20; ++step) {
    for (int value = 0; value < 3; ++value) metrics.add(std::to_string(rng.index(step)), step);
    metrics.flush(100 * step);
    const std::string after = events();
    ASSERT_GT(after.size(), before.size());
    ASSERT_TRUE(after.starts_with(before));
    before = after;
  }
  EXPECT_EQ(events("at-once"), before);
}

TEST_F(MetricsFiles, AReaderThatKeepsTheFileOpenSeesNewEventsEvenAfterACutWrite) {
  const fs::path path = folder / "run/events.out.tfevents.0.inlier";
  fs::resize_file(path, events().size() - 3);
  std::ifstream reader(path, std::ios::binary);
  metrics.add("a", 1);
  metrics.flush(1);
  const std::string written = events();
  EXPECT_EQ(std::string(std::istreambuf_iterator(reader), {}), written);
  EXPECT_EQ(written, events("at-once"));
}

TEST_F(MetricsFiles, ResumingFromAnEarlierStepDropsWhatFollowedIt) {
  metrics.add("a", 1);
  metrics.flush(1);
  const Metrics saved = metrics;
  const std::string early = events();
  metrics.add("a", 2);
  metrics.flush(2);
  EXPECT_NE(events(), early);
  metrics = saved;
  EXPECT_EQ(events(), early);
}

TEST_F(MetricsFiles, AFolderThatCannotBeMadeIsNamed) {
  write_file(folder / "taken", "");
  EXPECT_THAT([&] { events("taken"); }, testing::ThrowsMessage<Error>(testing::HasSubstr("taken")));
}

}  // namespace
}  // namespace inlier
