// A graph as an archive.
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/core/graph.hpp"
#include "inlier/core/json.hpp"

namespace inlier::graph {
namespace {

// In the order of Op. Files hold these names, so a name never changes its meaning.
constexpr auto kNames = std::to_array<std::string_view>(
    {"input",  "constant", "abs",     "sqrt",       "exp",    "log",    "sin",   "cos",
     "tanh",   "floor",    "square",  "not",        "add",    "sub",    "mul",   "div",
     "min",    "max",      "less",    "less_equal", "equal",  "and",    "or",    "where",
     "matmul", "row_sum",  "row_max", "view",       "gather", "concat", "lookup"});
static_assert(kNames.size() == static_cast<std::size_t>(Op::foreign));

constexpr std::string_view kOwnTensors = "graph_";

Value add_stored(Graph& graph, const Json& stored, const std::vector<Value>& earlier,
                 const Archive& archive) {
  const auto* const named = std::ranges::find(kNames, stored.at("op").get<std::string>());
  if (named == kNames.end())
    throw Error("a graph has the unknown operation {}", stored["op"].dump());
  Node node{static_cast<Op>(named - kNames.begin()), stored.at("shape").at(0),
            stored.at("shape").at(1)};
  for (const std::size_t arg : stored.at("args")) node.args.push_back(earlier.at(arg).id());
  node.name = stored.value("name", "");
  if (node.op == Op::constant && !node.name.empty()) return graph.weight(node.name);
  const std::string own = fmt::format("{}{}", kOwnTensors, earlier.size());
  if (node.op == Op::constant) node.values = archive.tensor(own).values<float>();
  if (node.op == Op::gather) node.indices = archive.tensor(own).values<int>();
  if (node.op == Op::view) stored.at("layout").get_to(node.indices);
  return graph.add(std::move(node));
}

}  // namespace

Archive Graph::to_archive() const {
  if (!is_portable()) throw Error("a graph with a foreign call cannot be stored");
  std::vector<int> roots;
  for (const auto& [name, function] : functions_) {
    roots.insert(roots.end(), function.inputs.begin(), function.inputs.end());
    roots.insert(roots.end(), function.outputs.begin(), function.outputs.end());
  }
  std::vector<int> places(nodes_.size());
  const auto renumbered = [&](std::vector<int> ids) {
    for (int& id : ids) id = places[id];
    return ids;
  };
  Archive archive = weights_;
  Json nodes = Json::array();
  for (const int id : needed_for(roots)) {
    const Node& node = nodes_[id];
    places[id] = static_cast<int>(nodes.size());
    Json& stored = nodes.emplace_back(Json{{"op", kNames[static_cast<int>(node.op)]},
                                           {"shape", {node.rows, node.cols}},
                                           {"args", renumbered(node.args)}});
    const std::string own = fmt::format("{}{}", kOwnTensors, places[id]);
    if (!node.name.empty()) stored["name"] = node.name;
    if (node.op == Op::view) stored["layout"] = node.indices;
    if (node.op == Op::gather) archive.tensors[own] = Tensor::of(node.indices);
    if (node.op == Op::constant && node.name.empty())
      archive.tensors[own] = Tensor::of(node.values, {node.rows, node.cols});
  }
  Json functions = Json::object();
  for (const auto& [name, function] : functions_) {
    functions[name] = {{"inputs", renumbered(function.inputs)},
                       {"outputs", renumbered(function.outputs)}};
  }
  archive.texts["graph"] = Json{{"nodes", nodes}, {"functions", functions}}.dump();
  return archive;
}

Graph Graph::from_archive(const Archive& archive) try {
  Graph graph;
  for (const auto& [name, tensor] : archive.tensors) {
    if (!name.starts_with(kOwnTensors)) graph.weights_.tensors[name] = tensor;
  }
  const Json json = Json::parse(archive.text("graph"));
  std::vector<Value> values;
  for (const Json& stored : json.at("nodes"))
    values.push_back(add_stored(graph, stored, values, archive));
  const auto values_at = [&](const Json& ids) {
    std::vector<Value> chosen;
    for (const std::size_t id : ids) chosen.push_back(values.at(id));
    return chosen;
  };
  for (const auto& [name, function] : json.at("functions").items())
    graph.define(name, values_at(function.at("inputs")), values_at(function.at("outputs")));
  return graph;
} catch (const Json::exception&) {
  throw Error("the stored graph is damaged");
} catch (const std::out_of_range&) {
  throw Error("the stored graph names a node that it lacks");
}

void Graph::checkpoint(Checkpoint& keep) {
  Archive archive = keep.restoring() ? Archive() : to_archive();
  keep("graph", archive);
  if (keep.restoring()) *this = from_archive(archive);
}

}  // namespace inlier::graph
