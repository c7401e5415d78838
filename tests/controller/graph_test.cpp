// The evaluator beside Eigen in float64, and graphs in files.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "inlier/controller/evaluator.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/json.hpp"
#include "inlier/core/rng.hpp"

namespace inlier::graph {
namespace {

using Doubles = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Matrix drawn(int rows, int cols, Rng& rng) {
  Matrix values(rows, cols);
  for (float& value : values.reshaped()) value = static_cast<float>(rng.normal());
  return values;
}

// Every operation once, on shapes that the seed decides.
struct Case {
  explicit Case(std::uint64_t seed) : rng(seed) {
    const int rows = 1 + static_cast<int>(rng.index(5));
    const int cols = 1 + static_cast<int>(rng.index(40));
    input = drawn(rows, cols, rng);
    const Matrix weights = drawn(cols, 1 + static_cast<int>(rng.index(20)), rng);
    const Doubles a = input.cast<double>();
    const Doubles row = a.row(0).replicate(rows, 1);
    const Doubles col = a.col(0).replicate(1, cols);
    const Value x = graph.input("x", rows, cols);

    expect(tanh(x) + sin(x.row(0)) * cos(x.col(0)), a.tanh() + row.sin() * col.cos());
    expect(log(exp(x) + sqrt(abs(x))) / 3.0, (a.exp() + a.abs().sqrt()).log() / 3);
    expect(1.0 - square(floor(x)), 1 - a.floor().square());
    expect(clamp(x, x.col(0), 0.5), a.max(col).min(0.5));
    expect(where((x < 0.0) || equal(x, x.row(0)), x, 2.0), (a < 0 || a == row).select(a, 2.0));
    expect(!(x >= 0.25) && x, (a < 0.25).cast<double>());
    expect(matmul(x, graph.constant(weights)),
           (a.matrix() * weights.cast<double>()).eval().array());
    expect(row_sum(x.transposed()), a.colwise().sum().transpose());
    expect(row_max(x), a.rowwise().maxCoeff());
    expect(log_sum_exp(x), Doubles::Constant(1, 1, std::log(a.exp().sum())));
    expect(stacked({x, x}), a.replicate(2, 1));
    expect(beside({x, x}), a.replicate(1, 2));
    const std::vector picks = {cols - 1, 0, cols / 2};
    expect(x.columns(picks), a(Eigen::placeholders::all, picks));
    expect(lookup(graph.constant({5, 6, 7}, 1, 3), floor(x)), a.floor().max(0).min(2) + 5);
    graph.define("f", {x}, outputs);
  }

  void expect(Value value, const Doubles& wanted) {
    outputs.push_back(value);
    expected.push_back(wanted);
  }

  void check(const Graph& some) const {
    Evaluator evaluator(some, "f");
    std::copy_n(input.data(), input.size(), evaluator.input(0).begin());
    evaluator.run();
    for (int i = 0; i < std::ssize(expected); ++i) {
      // Float32 sums of up to 40 terms near 1.
      EXPECT_THAT(evaluator.output(i),
                  testing::Pointwise(testing::FloatNear(2e-5F),
                                     std::vector<float>(expected[i].data(),
                                                        expected[i].data() + expected[i].size())))
          << "output " << i;
    }
  }

  Rng rng;
  Graph graph;
  Matrix input;
  std::vector<Value> outputs;
  std::vector<Doubles> expected;
};

TEST(Graph, EveryOperationMatchesFloat64AlsoOnceStoredAndCopied) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Case one(seed);
    one.check(one.graph);
    one.check(Graph::from_archive(Archive::parse(one.graph.to_archive().serialise(), "it")));
    Graph outer;
    const Value x = outer.input("y", one.input.rows(), one.input.cols());
    outer.define("f", {x}, outer.call(one.graph, "f", {x}));
    one.check(outer);
  }
}

TEST(Graph, ABoundNeverHidesANumberThatIsNone) {
  Graph graph;
  const Value x = graph.input("x", 1, 2);
  graph.define("f", {x}, {beside({max(x, 0.0), min(0.0, x), row_max(x), is_finite(x)})});
  Evaluator evaluator(graph, "f");
  std::ranges::copy(std::array{NAN, INFINITY}, evaluator.input(0).begin());
  evaluator.run();
  EXPECT_THAT(evaluator.output(0),
              testing::Pointwise(testing::NanSensitiveFloatEq(),
                                 std::array{NAN, INFINITY, NAN, 0.0F, NAN, 0.0F, 0.0F}));
}

TEST(Graph, AWrongShapeIsRefusedWhereItIsWritten) {
  Graph graph;
  const Value x = graph.input("x", 2, 3);
  EXPECT_THROW(x + x.transposed(), Error);
  EXPECT_THROW(matmul(x, x), Error);
  EXPECT_THROW((void)x.middle_cols(2, 2), Error);
  EXPECT_THROW(graph.define("f", {}, {x}), Error);
}

// Under the sanitisers this shows that no file makes the evaluator leave its memory.
TEST(Graph, ADamagedFileIsRefusedOrRunsWithinBounds) {
  const Archive sound = Case(3).graph.to_archive();
  const Json flat = Json::parse(sound.text("graph")).flatten();
  Rng rng(1);
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    Json damaged = flat;
    *std::next(damaged.begin(), rng.index(std::ssize(damaged))) = rng.index(60) - 2;
    Archive archive = sound;
    archive.texts["graph"] = damaged.unflatten().dump();
    try {
      const Graph graph = Graph::from_archive(archive);
      Evaluator(graph, "f").run();
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(200), testing::Lt(400)));
}

}  // namespace
}  // namespace inlier::graph
