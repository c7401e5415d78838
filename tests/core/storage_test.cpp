#include <sys/resource.h>

#include <csignal>

#include "inlier/core/checkpoint.hpp"
#include "inlier/core/files.hpp"
#include "inlier/core/rng.hpp"
#include "support/scratch.hpp"

namespace inlier {
namespace {

using testing::refuses;
using testing::Scratch;

struct Sample {
  std::int64_t steps = 0;
  Rng rng{0};
  Matrix matrix;
  std::vector<std::vector<double>> ragged;
  std::string text;

  void checkpoint(Checkpoint& keep) {
    keep("steps", steps);
    keep("rng", rng);
    keep("matrix", matrix);
    keep("ragged", ragged);
    keep("text", text);
  }
};

std::string sample_bytes() {
  Sample sample{7, Rng(3), Matrix::Constant(2, 3, 1.5F), {{1, 2}, {}, {3}}, "a \"b\"\n"};
  return Checkpoint::save(sample).serialise();
}

TEST(Checkpoint, RestoresEveryKindOfMember) {
  Sample sample;
  Checkpoint::restore(sample, Archive::parse(sample_bytes(), "sample"));
  EXPECT_EQ(sample.steps, 7);
  EXPECT_EQ(sample.rng.bits(), Rng(3).bits());
  EXPECT_EQ(sample.matrix, Matrix::Constant(2, 3, 1.5F));
  EXPECT_EQ(sample.ragged, (std::vector<std::vector<double>>{{1, 2}, {}, {3}}));
  EXPECT_EQ(sample.text, "a \"b\"\n");
}

TEST(Archive, NoticesEveryCutAndEveryFlippedBit) {
  const std::string whole = sample_bytes();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    EXPECT_THAT([&] { Archive::parse(whole.substr(0, at), "cut"); }, refuses("damaged")) << at;
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    EXPECT_THAT([&] { Archive::parse(flipped, "flipped"); }, refuses("damaged")) << at;
  }
}

TEST(Archive, RefusesANewerFormatByName) {
  const Archive newer{.texts = {{"inlier.format", "2"}}};
  EXPECT_THAT([&] { Archive::parse(newer.serialise(), "x"); }, refuses("format 2"));
}

// A limit on the size of files fails a write part of the way through, as a full disk does.
TEST(Files, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const Scratch folder;
  write_file(folder / "file", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string message;
  try {
    write_file(folder / "file", std::string(1000, 'x'));
  } catch (const Error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(message, ::testing::HasSubstr("file: cannot write it: File too large"));
  EXPECT_EQ(read_file(folder / "file"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / ""), {}), 1);
}

TEST(Files, ANewFileReplacesOtherContentsOnlyWhenTold) {
  const Scratch folder;
  write_new_file(folder / "deep/file", "one");
  write_new_file(folder / "deep/file", "one");
  EXPECT_THAT([&] { write_new_file(folder / "deep/file", "two"); },
              refuses("holds something else"));
  write_new_file(folder / "deep/file", "two", /*replace=*/true);
  EXPECT_EQ(read_file(folder / "deep/file"), "two");
}

}  // namespace
}  // namespace inlier
