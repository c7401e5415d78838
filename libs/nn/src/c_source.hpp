#pragma once

// The C in an exported header. Each piece mirrors the TorchScript method of the same job, over the
// same tensors.
namespace inlier::nn {

inline constexpr auto kHead =
    R"(/* A policy from inlier. C99; it allocates nothing, and needs only <math.h>.
 *
 *   inlier_state state;
 *   inlier_reset(&state);
 *   every step, while another controller acts: inlier_observe(&state, observation, its_action);
 *   every step, in control: alarms = inlier_step(&state, observation, action);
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

inline constexpr auto kNetwork = R"(
typedef float inlier_rows[INLIER_WINDOW][INLIER_WIDTH]; /* Oldest first: observations, then actions. */

static inline float inlier_clamp(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

static inline float inlier_encode(const float *row, int i) {
  const int source = (int)inlier_features_source[i];
  const float raw = row[source % INLIER_WIDTH];
  const float value = source < INLIER_WIDTH ? raw : source < 2 * INLIER_WIDTH ? cosf(raw) : sinf(raw);
  return inlier_clamp((value - inlier_features_centre[i]) * inlier_features_scale[i], -1e4f, 1e4f);
}

static inline void inlier_features(inlier_rows rows, float *out) {
  int i, block, row;
  for (i = 0; i < INLIER_ENCODED_STATE; ++i) out[i] = inlier_encode(rows[INLIER_WINDOW - 1], i);
#if INLIER_WINDOW > 1
  for (block = 0; block < INLIER_BLOCKS; ++block) {
    for (i = 0; i < INLIER_ENCODED; ++i) {
      const float origin = i < INLIER_ENCODED_STATE ? out[i] : 0;
      float sum = 0;
      for (row = 0; row < INLIER_WINDOW; ++row) {
        const float share = inlier_features_blocks[block * INLIER_WINDOW + row];
        if (share > 0) sum += share * (inlier_encode(rows[row], i) - origin);
      }
      out[INLIER_ENCODED_STATE + block * INLIER_ENCODED + i] = sum;
    }
  }
#endif
  (void)block, (void)row;
#if INLIER_MISSES > 0
  for (i = 0; i < INLIER_MISSES; ++i) {
    const float *newest = rows[INLIER_WINDOW - 1];
    const float target = inlier_features_offsets[i] + inlier_features_slopes[i] * newest[inlier_features_sources[i]];
    out[INLIER_FEATURES - INLIER_MISSES + i] = inlier_clamp((newest[inlier_features_tracked[i]] - target) * inlier_features_gains[i], -3, 3);
  }
#endif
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

static inline void inlier_network(inlier_rows rows, float *action) {
  float values[2][INLIER_WIDEST];
  int i, j;
  inlier_features(rows, values[0]);
  INLIER_LAYERS
  for (j = 0; j < INLIER_ACTIONS; ++j) {
    float sum = inlier_policy_head_bias[j];
    for (i = 0; i < INLIER_LAST_WIDTH; ++i) sum += values[INLIER_DEPTH % 2][i] * inlier_policy_head[j * INLIER_LAST_WIDTH + i];
    action[j] = inlier_policy_centre[j] + inlier_policy_reach[j] * tanhf(sum);
  }
}

#if INLIER_TRIMS
/* Makes the answer to errors near the targets symmetric, so that no offset remains. It overwrites the rows. */
static inline void inlier_trim(inlier_rows rows, float *action) {
  float rest[INLIER_WIDTH] = {0}, mirrored[INLIER_ACTIONS], share = 1;
  int i, j;
  for (j = 0; j < INLIER_OBSERVATIONS; ++j) {
    float squares = 0, level, room;
    rest[j] = rows[INLIER_WINDOW - 1][inlier_rest_sources[j]] * inlier_rest_slopes[j] + inlier_rest_offsets[j];
    for (i = 0; i < INLIER_WINDOW; ++i) squares += powf((rows[i][j] - rest[j]) * inlier_rest_scales[j], 2);
    level = rest[j] * inlier_rest_scales[j];
    room = inlier_clamp(fminf(level - inlier_rest_clear_low[j], inlier_rest_clear_high[j] - level), 1e-6f, 2);
    share = fminf(share, inlier_clamp(2 - 2 * (sqrtf(squares / INLIER_WINDOW) + 1e-6f) / room, 0, 1));
  }
  for (; j < INLIER_WIDTH; ++j) {
    for (i = 0; i + 1 < INLIER_WINDOW; ++i) rest[j] += rows[i][j];
    rest[j] /= INLIER_WINDOW - 1;
  }
  for (i = 0; i < INLIER_WINDOW; ++i) {
    for (j = 0; j < INLIER_WIDTH; ++j) rows[i][j] = rest[j] + (rest[j] - rows[i][j]);
  }
  inlier_network(rows, mirrored);
  for (j = 0; j < INLIER_ACTIONS; ++j) action[j] += share * inlier_clamp(rest[INLIER_OBSERVATIONS + j] - (action[j] + mirrored[j]) / 2, -inlier_most_trim[j], inlier_most_trim[j]);
}
#endif
)";

inline constexpr auto kController = R"(
typedef struct {
  inlier_rows rows; /* As they came. The newest row holds the last action. */
  int started;
} inlier_state;

/* Forgets the history. */
static inline void inlier_reset(inlier_state *state) { state->started = 0; }

/* The alarms for this observation: 0, or a sum of INLIER_MISSING, INLIER_OUTSIDE,
 * INLIER_OUT_OF_RANGE and INLIER_FALLBACK. */
static inline int inlier_status(const float *observation) {
  float measured[INLIER_OBSERVATIONS] = {0};
  int alarms = 0, whole = 1, j;
  for (j = 0; j < INLIER_OBSERVATIONS; ++j) {
    if (j < INLIER_MEASURED) measured[j] = observation[j];
    if (!isfinite(observation[j])) {
      alarms |= INLIER_MISSING | INLIER_FALLBACK;
      whole = whole && j >= INLIER_MEASURED;
    } else if (observation[j] < inlier_accepted_state_low[j] || observation[j] > inlier_accepted_state_high[j]) {
      alarms |= INLIER_OUT_OF_RANGE;
    }
  }
#ifdef INLIER_AXES
  if (whole && !inlier_in_data(measured)) alarms |= INLIER_OUTSIDE | (INLIER_FALLS_BACK_OUTSIDE ? INLIER_FALLBACK : 0);
#endif
  (void)measured;
  return alarms;
}

static inline void inlier_remember(inlier_state *state, const float *observation, const float *earlier_action) {
  int i, j;
  for (j = 0; j < INLIER_WIDTH; ++j) {
    for (i = 0; i < INLIER_WINDOW; ++i) {
      if (j < INLIER_OBSERVATIONS && (!state->started || i + 1 == INLIER_WINDOW)) {
        state->rows[i][j] = observation[j];
      } else if (!state->started) {
        state->rows[i][j] = earlier_action[j - INLIER_OBSERVATIONS];
      } else if (i + 1 < INLIER_WINDOW) {
        state->rows[i][j] = state->rows[i + 1][j];
      }
    }
  }
  state->started = 1;
}

/* Records a step at which someone else chose the action, so that taking over is bumpless. */
static inline void inlier_observe(inlier_state *state, const float *observation, const float *action) {
  int j;
  inlier_remember(state, observation, action);
  for (j = 0; j < INLIER_ACTIONS; ++j) state->rows[INLIER_WINDOW - 1][INLIER_OBSERVATIONS + j] = action[j];
}

/* A missing value becomes the one before, else the one after, else the logged mean. */
static inline void inlier_mend(const inlier_state *state, inlier_rows rows) {
  int i, j;
  for (j = 0; j < INLIER_WIDTH; ++j) {
    const int k = j - INLIER_OBSERVATIONS;
    const float low = k < 0 ? inlier_state_low[j] : inlier_accepted_action_low[k];
    const float high = k < 0 ? inlier_state_high[j] : inlier_accepted_action_high[k];
    float value = k < 0 ? inlier_state_mean[j] : inlier_action_mean[k];
    for (i = INLIER_WINDOW - 1; i >= 0; --i) value = isfinite(state->rows[i][j]) ? state->rows[i][j] : value;
    for (i = 0; i < INLIER_WINDOW; ++i) {
      value = isfinite(state->rows[i][j]) ? state->rows[i][j] : value;
      rows[i][j] = inlier_clamp(value, low, high);
    }
  }
}

/* One step; it returns inlier_status(observation). For any input the action keeps to its bounds and
 * its largest move. It is assumed to be applied. */
static inline int inlier_step(inlier_state *state, const float *observation, float *action) {
  const int alarms = inlier_status(observation);
  inlier_rows rows;
  float last[INLIER_ACTIONS], chosen[INLIER_ACTIONS];
  int j;
  inlier_remember(state, observation, inlier_action_mean);
  inlier_mend(state, rows);
  for (j = 0; j < INLIER_ACTIONS; ++j) {
    last[j] = state->rows[INLIER_WINDOW - 1][INLIER_OBSERVATIONS + j];
    if (!isfinite(last[j])) last[j] = rows[INLIER_WINDOW - 1][INLIER_OBSERVATIONS + j];
  }
  inlier_network(rows, chosen);
#if INLIER_TRIMS
  inlier_trim(rows, chosen);
#endif
  for (j = 0; j < INLIER_ACTIONS; ++j) {
    float value = inlier_clamp(chosen[j], inlier_action_low[j], inlier_action_high[j]);
    if (alarms & INLIER_FALLBACK || !isfinite(value)) value = inlier_safe_holds[j] > 0 ? last[j] : inlier_safe_action[j];
    value = inlier_clamp(value, last[j] - inlier_most_change[j], last[j] + inlier_most_change[j]);
    action[j] = inlier_clamp(value, inlier_accepted_action_low[j], inlier_accepted_action_high[j]);
    state->rows[INLIER_WINDOW - 1][INLIER_OBSERVATIONS + j] = action[j];
  }
  return alarms;
}
)";

inline constexpr auto kLattice = R"(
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

inline constexpr auto kMixture = R"(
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

inline constexpr auto kInData = R"(
/* 1 where the logs cover this state, and otherwise 0. */
static inline int inlier_in_data(const float *observation) {
  double point[INLIER_AXES] = {0};
  int i, j;
  for (i = 0; i < INLIER_OBSERVATIONS; ++i) {
    if (!isfinite(observation[i]) || (i < INLIER_MEASURED && fabsf(observation[i]) > inlier_region_limits[i])) return 0;
  }
  for (i = 0; i < INLIER_AXES; ++i) {
    double offset = observation[inlier_region_columns[i]] - inlier_region_centre[i];
    offset -= inlier_region_turns[i] * floor(offset / 6.283185307179586 + 0.5);
    for (j = 0; j < INLIER_AXES; ++j) point[j] += offset * inlier_region_matrix[i * INLIER_AXES + j];
  }
  return inlier_holds(point);
}
)";

}  // namespace inlier::nn
