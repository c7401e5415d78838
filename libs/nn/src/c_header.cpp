#include "inlier/nn/c_header.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/core/features.hpp"
#include "inlier/nn/mlp_policy.hpp"

// Each piece of C here mirrors the TorchScript method of the same job, over the same tensors.
namespace inlier::nn {
namespace {

constexpr auto kHead =
    R"(/* A policy from inlier. C99; it allocates nothing, and needs only <math.h>.
 *
 *   inlier_state state;
 *   inlier_reset(&state);
 *   every step: inlier_step(&state, observation, action);
 *
 * observation: {}
 * action: {}
 */
#ifndef INLIER_POLICY_H
#define INLIER_POLICY_H

#include <math.h>

#define INLIER_OBSERVATIONS {}
#define INLIER_ACTIONS {}
#define INLIER_WINDOW {}
#define INLIER_WIDTH (INLIER_OBSERVATIONS + INLIER_ACTIONS)
)";

constexpr auto kPolicy = R"(
typedef struct {
  float rows[INLIER_WINDOW][INLIER_WIDTH]; /* Oldest first: observations, then actions. */
  int started;
} inlier_state;

/* Forgets the history. */
static inline void inlier_reset(inlier_state *state) { state->started = 0; }

static inline float inlier_clamp(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

static inline float inlier_encode(const float *row, int i) {
  const int source = (int)inlier_features_source[i];
  const float raw = row[source % INLIER_WIDTH];
  const float value = source < INLIER_WIDTH ? raw : source < 2 * INLIER_WIDTH ? cosf(raw) : sinf(raw);
  return inlier_clamp((value - inlier_features_centre[i]) * inlier_features_scale[i], -1e4f, 1e4f);
}

static inline void inlier_features(const inlier_state *state, float *out) {
  int i, block, row;
  for (i = 0; i < INLIER_ENCODED_STATE; ++i) out[i] = inlier_encode(state->rows[INLIER_WINDOW - 1], i);
#if INLIER_WINDOW > 1
  for (block = 0; block < INLIER_BLOCKS; ++block) {
    for (i = 0; i < INLIER_ENCODED; ++i) {
      const float origin = i < INLIER_ENCODED_STATE ? out[i] : 0;
      float sum = 0;
      for (row = 0; row < INLIER_WINDOW; ++row) {
        const float share = inlier_features_blocks[block * INLIER_WINDOW + row];
        if (share > 0) sum += share * (inlier_encode(state->rows[row], i) - origin);
      }
      out[INLIER_ENCODED_STATE + block * INLIER_ENCODED + i] = sum;
    }
  }
#endif
  (void)block, (void)row;
  for (i = 0; i < INLIER_FEATURES; ++i) out[i] = inlier_clamp(out[i] * inlier_features_spread[i], -10, 10);
}

static inline void inlier_layer(const float *in, int inputs, const float *weights, const float *bias, int outputs, float *out) {
  int i, j;
  for (j = 0; j < outputs; ++j) out[j] = bias[j];
  for (i = 0; i < inputs; ++i) {
    for (j = 0; j < outputs; ++j) out[j] += in[i] * weights[i * outputs + j];
  }
  for (j = 0; j < outputs; ++j) out[j] = out[j] > 0 ? out[j] : 0;
}

/* One step. The action is within bounds for any input, and is assumed to be applied. A reading
 * that is not finite is replaced by the one before. */
static inline void inlier_step(inlier_state *state, const float *observation, float *action) {
  float *newest = state->rows[INLIER_WINDOW - 1];
  float values[2][INLIER_WIDEST];
  int i, j;
  for (j = 0; j < INLIER_WIDTH; ++j) {
    const int is_action = j >= INLIER_OBSERVATIONS;
    for (i = 0; state->started && i + 1 < INLIER_WINDOW; ++i) state->rows[i][j] = state->rows[i + 1][j];
    if (!state->started) newest[j] = is_action ? inlier_action_mean[j - INLIER_OBSERVATIONS] : inlier_state_mean[j];
    if (!is_action && isfinite(observation[j])) newest[j] = observation[j];
    for (i = 0; !state->started && i + 1 < INLIER_WINDOW; ++i) state->rows[i][j] = newest[j];
  }
  state->started = 1;
  inlier_features(state, values[0]);
  INLIER_LAYERS
  for (j = 0; j < INLIER_ACTIONS; ++j) {
    float sum = inlier_policy_head_bias[j];
    for (i = 0; i < INLIER_LAST_WIDTH; ++i) sum += values[INLIER_DEPTH % 2][i] * inlier_policy_head[j * INLIER_LAST_WIDTH + i];
    sum = inlier_policy_centre[j] + inlier_policy_reach[j] * tanhf(sum);
    action[j] = inlier_clamp(isfinite(sum) ? sum : inlier_action_mean[j], inlier_action_low[j], inlier_action_high[j]);
    newest[INLIER_OBSERVATIONS + j] = action[j];
  }
}
)";

constexpr auto kLattice = R"(
static inline int inlier_holds(const double *point) {
  double edge = 0;
  int corner, a;
  for (corner = 0; corner < 1 << INLIER_AXES; ++corner) {
    double weight = 1;
    long node = 0;
    for (a = 0; a < INLIER_AXES; ++a) {
      const double place = fmin(fmax((point[a] - inlier_region_low[a]) / inlier_region_step[a], 0), inlier_region_cells[a]);
      const double cell = fmin(floor(place), inlier_region_cells[a] - 1);
      const int upper = corner >> a & 1;
      weight *= upper ? place - cell : 1 - (place - cell);
      node += ((long)cell + upper) % inlier_region_sizes[a] * inlier_region_strides[a];
    }
    edge += weight * (inlier_region_edge[node] - 128);
  }
  return edge <= 0;
}
)";

constexpr auto kMixture = R"(
static inline int inlier_holds(const double *point) {
  double density = 0; /* In thresholds. */
  int unit, i, j;
  for (unit = 0; unit < INLIER_UNITS; ++unit) {
    double term = inlier_density_mixture_log_peaks[unit] - inlier_region_log_threshold[0];
    for (i = 0; i < INLIER_AXES; ++i) {
      double white = 0;
      for (j = 0; j <= i; ++j) {
        double offset = point[j] - inlier_density_mixture_means[unit * INLIER_AXES + j];
        offset -= inlier_density_mixture_periods[j] * rint(offset * inlier_density_mixture_frequencies[j]);
        white += offset * inlier_density_mixture_whitening[(unit * INLIER_AXES + i) * INLIER_AXES + j];
      }
      term -= white * white / 2;
    }
    density += exp(fmin(term, 1));
  }
  return density >= 1;
}
)";

constexpr auto kInData = R"(
/* 1 where the logs cover this state, and otherwise 0. */
static inline int inlier_in_data(const float *observation) {
  double point[INLIER_AXES] = {0};
  int i, j;
  for (i = 0; i < INLIER_OBSERVATIONS; ++i) {
    if (!isfinite(observation[i]) || fabsf(observation[i]) > inlier_region_limits[i]) return 0;
  }
  for (i = 0; i < INLIER_AXES; ++i) {
    double offset = observation[inlier_region_columns[i]] - inlier_region_centre[i];
    offset -= inlier_region_turns[i] * floor(offset / 6.283185307179586 + 0.5);
    for (j = 0; j < INLIER_AXES; ++j) point[j] += offset * inlier_region_matrix[i * INLIER_AXES + j];
  }
  return inlier_holds(point);
}
)";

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
  return text + arrays(policy) + kPolicy + region + "\n#endif\n";
}

}  // namespace inlier::nn
