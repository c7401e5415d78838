#include "inlier/nn/c_header.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "c_source.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/features.hpp"
#include "inlier/nn/deployed.hpp"
#include "inlier/nn/mlp_policy.hpp"

namespace inlier::nn {
namespace {

template <class T>
std::string array_of(std::string_view type, const std::string& name, const Tensor& tensor) {
  constexpr int kPerLine = std::is_floating_point_v<T> ? 6 : 24;
  const std::vector<T> values = tensor.values<T>();
  std::string text = fmt::format("\nstatic const {} inlier_{}[{}] = {{", type, name, values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    text += i % kPerLine == 0 ? "\n  " : " ";
    if constexpr (std::is_floating_point_v<T>) {
      text += std::isinf(values[i]) ? (values[i] > 0 ? "INFINITY," : "-INFINITY,")
                                    : fmt::format("{:a}{},", values[i], type == "float" ? "f" : "");
    } else {
      text += fmt::format("{},", values[i]);
    }
  }
  return text + "\n};\n";
}

std::string arrays(const Archive& policy) {
  std::string text;
  for (const auto& [name, tensor] : policy.tensors) {
    if (tensor.bytes.empty() || name == "region_corners") continue;
    if (tensor.type == "F32") text += array_of<float>("float", name, tensor);
    if (tensor.type == "F64") text += array_of<double>("double", name, tensor);
    if (tensor.type == "I64") text += array_of<std::int64_t>("long", name, tensor);
    if (tensor.type == "U8") text += array_of<std::uint8_t>("unsigned char", name, tensor);
  }
  return text;
}

// Names go into a comment, so they keep only what cannot end one.
std::string listed(std::span<std::string> names) {
  for (std::string& name : names) {
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

std::string c_header(const Archive& policy) {
  require_known_format(policy.text("export_format"), "policy.safetensors");
  const std::optional<PolicyWeights> weights = PolicyWeights::of({.data = policy});
  if (!weights)
    throw InputError("only a network policy, such as SAC's, can be a C header. Use policy.pt.");
  const auto spec = Json::parse(policy.text("columns")).get<Spec>();
  std::vector<std::string> names = spec.names();
  std::string text =
      fmt::format(fmt::runtime(kHead), listed(std::span(names).first(spec.state_size())),
                  listed(std::span(names).last(spec.action_size())), spec.state_size(),
                  spec.action_size(), std::stoi(policy.text("window")));
  const auto define = [&](const char* name, const auto& value) {
    text += fmt::format("#define INLIER_{} {}\n", name, value);
  };

  const std::vector<kernels::Layer>& hidden = weights->mlp.hidden;
  std::string layers;
  int widest = hidden.front().weights.rows;
  for (std::size_t i = 0; i < hidden.size(); ++i) {
    layers += fmt::format(
        "\\\n  inlier_layer(values[{0}], {1}, inlier_policy_weights{2}, inlier_policy_bias{2}, "
        "{3}, values[{4}]); ",
        i % 2, hidden[i].weights.rows, i, hidden[i].weights.cols, 1 - i % 2);
    widest = std::max(widest, hidden[i].weights.cols);
  }
  const Encoder encoder(spec);
  define("MISSING", +kMissing);
  define("OUTSIDE", +kOutside);
  define("OUT_OF_RANGE", +kOutOfRange);
  define("FALLBACK", +kFallback);
  define("FALLS_BACK_OUTSIDE", policy.text("falls_back_outside") == "1" ? 1 : 0);
  define("TRIMS", policy.tensors.count("most_trim"));
  define("MISSES", policy.tensor("features_tracked").shape.at(0));
  define("MEASURED", spec.measured_size());
  define("ENCODED", encoder.size());
  define("ENCODED_STATE", encoder.state_size());
  define("BLOCKS", policy.tensor("features_blocks").shape.at(0));
  define("FEATURES", hidden.front().weights.rows);
  define("WIDEST", widest);
  define("DEPTH", hidden.size());
  define("LAST_WIDTH", hidden.back().weights.cols);
  define("LAYERS", layers);

  std::string region;
  if (policy.tensors.contains("region_columns")) {
    define("AXES", policy.tensor("region_columns").shape.at(0));
    if (policy.tensors.contains("region_edge")) {
      region = kLattice;
    } else if (policy.tensors.contains("density_mixture_log_peaks")) {
      define("UNITS", policy.tensor("density_mixture_log_peaks").shape.at(0));
      region = kMixture;
    } else {
      throw InputError(
          "this density cannot go into a C header. Above three dimensions, set density.kind to "
          "gmm.");
    }
    region += kInData;
  }
  return text + arrays(policy) + kNetwork + region + kController + "\n#endif\n";
}

}  // namespace inlier::nn
