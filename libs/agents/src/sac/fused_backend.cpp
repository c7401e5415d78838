#include <algorithm>

#include "inlier/agents/sac_backend.hpp"
#include "inlier/kernels/gaussian.hpp"
#include "inlier/kernels/worker_pair.hpp"

namespace inlier {
namespace {

using kernels::ConstView;
using kernels::MlpPass;
using kernels::Precision;
using kernels::Range;
using kernels::Table;

// The actor's work on one side of the transitions: now, or next.
struct Side {
  Side(const SacNetworks& networks, int batch, Precision precision)
      : pass(networks.actor_shape, batch, precision),
        actions(networks.actions, batch),
        log_probability(1, batch),
        critic_inputs(batch, networks.features + networks.actions) {}

  void sample(const SacNetworks& networks, ConstView features, ConstView noise, Range range) {
    const auto [first, count] = range;
    pass.forward(networks.actor.values.data(), features, range);
    kernels::squash(pass.outputs().slice_cols(first, count), noise.slice_cols(first, count),
                    actions.view().slice_cols(first, count), log_probability.row(0) + first);
    for (int i = first; i < first + count; ++i) {
      float* row = std::copy_n(features.row(i), networks.features, critic_inputs.row(i));
      for (int j = 0; j < networks.actions; ++j) row[j] = actions.row(j)[i];
    }
  }

  MlpPass pass;
  Table actions;  // [m, B]
  Table log_probability;
  Table critic_inputs;
};

// One critic's work. Threads never share its cache lines.
struct alignas(64) Critic {
  Critic(const SacNetworks& networks, int batch, Precision precision)
      : on_taken(networks.critic_shape, batch, precision),
        on_chosen(on_taken),
        transposed(on_taken.make_transposed()),
        values(2, batch),
        d_kept_actions(networks.actions, batch),
        kept(batch) {}

  [[nodiscard]] const float* next_values() const { return values.row(0); }
  [[nodiscard]] const float* chosen_values() const { return values.row(1); }

  MlpPass on_taken;
  MlpPass on_chosen;
  MlpPass::Transposed transposed;
  Table values;
  Table d_kept_actions;
  std::vector<int> kept;  // The samples on which this critic is the lower one.
  float loss = 0;
};

class FusedSac final : public SacBackend {
 public:
  FusedSac(const SacNetworks& networks, int batch, int threads, Precision precision)
      : size_(batch),
        now_(networks, batch, precision),
        next_(now_),
        critics_{Critic(networks, batch, precision), Critic(networks, batch, precision)},
        actor_transposed_(now_.pass.make_transposed()),
        d_actions_(networks.actions, batch),
        pair_(threads) {}

  SacLosses update(SacNetworks& networks, const SacBatch& batch) override {
    temperature_ = networks.temperature();
    const int parts = pair_.parts();
    const int m = networks.actions;
    pair_.run(parts, [&](int part) {
      const Range range = Range::piece(size_, part, parts);
      next_.sample(networks, batch.next, batch.noise.slice_rows(m, m), range);
      now_.sample(networks, batch.taken, batch.noise.slice_rows(0, m), range);
    });
    pair_.run(2, [&](int k) { evaluate_critic(networks, k); });
    pair_.run(2, [&](int k) { update_critic(networks, batch, k); });
    pair_.run(parts,
              [&](int part) { actor_backward(networks, batch, Range::piece(size_, part, parts)); });
    pair_.run(parts, [&](int part) {
      now_.pass.weight_gradient(batch.taken, networks.actor.gradient.data(), part, parts,
                                [&](int first, int last) { networks.actor.apply(first, last); });
    });
    return update_temperature(networks, batch);
  }

 private:
  void evaluate_critic(const SacNetworks& networks, int k) {
    Critic& critic = critics_[k];
    const Range all{0, size_};
    critic.on_chosen.forward(networks.targets[k].data(), next_.critic_inputs.view(), all);
    std::copy_n(critic.on_chosen.outputs().data, size_, critic.values.row(0));
    critic.on_chosen.forward(networks.critics[k].values.data(), now_.critic_inputs.view(), all);
    std::copy_n(critic.on_chosen.outputs().data, size_, critic.values.row(1));
    if (k == 1) now_.pass.transpose_weights(networks.actor.values.data(), actor_transposed_);
  }

  void update_critic(SacNetworks& networks, const SacBatch& batch, int k) {
    Critic& critic = critics_[k];
    kernels::Parameters& weights = networks.critics[k];
    critic.on_taken.transpose_weights(weights.values.data(), critic.transposed);
    action_gradient(networks, k);

    critic.on_taken.forward(weights.values.data(), batch.taken, {0, size_});
    const float* values = critic.on_taken.outputs().data;
    float* slopes = critic.on_taken.d_outputs().data;
    const float share = 1.0F / static_cast<float>(size_);
    float squares = 0;
    for (int i = 0; i < size_; ++i) {
      const float later = std::min(critics_[0].next_values()[i], critics_[1].next_values()[i]) -
                          temperature_ * next_.log_probability.row(0)[i];
      const float error = values[i] - (batch.reward[i] + batch.future[i] * later);
      slopes[i] = error * share;
      squares += error * error;
    }
    critic.loss = squares * share / 2;
    critic.on_taken.backward(weights.values.data(), critic.transposed, {0, size_});
    critic.on_taken.weight_gradient(
        batch.taken, weights.gradient.data(), 0, 1, [&](int first, int last) {
          weights.apply(first, last, networks.targets[k].data(), batch.tau);
        });
  }

  // The actor's loss reaches a critic only on the samples where it is the lower of the two, so
  // between them the critics carry back one batch, not two.
  void action_gradient(const SacNetworks& networks, int k) {
    Critic& critic = critics_[k];
    int count = 0;
    for (int i = 0; i < size_; ++i) {
      critic.kept[count] = i;
      const int lower = critics_[1].chosen_values()[i] < critics_[0].chosen_values()[i] ? 1 : 0;
      count += lower == k ? 1 : 0;
    }
    const float* weights = networks.critics[k].values.data();
    critic.on_chosen.keep(std::span(critic.kept).first(count));
    std::fill_n(critic.on_chosen.d_outputs().data, count, -1.0F / static_cast<float>(size_));
    critic.on_chosen.backward(weights, critic.transposed, {0, count});
    critic.on_chosen.input_gradient(weights, networks.features,
                                    critic.d_kept_actions.view().slice_cols(0, count));
    for (int j = 0; j < networks.actions; ++j) {
      for (int i = 0; i < count; ++i) {
        d_actions_.row(j)[critic.kept[i]] = critic.d_kept_actions.row(j)[i];
      }
    }
  }

  void actor_backward(const SacNetworks& networks, const SacBatch& batch, Range range) {
    const auto own = [&](auto view) { return view.slice_cols(range.first, range.count); };
    kernels::squash_backward(own(now_.pass.outputs()), own(batch.noise), own(now_.actions.view()),
                             own(d_actions_.view()), temperature_ / static_cast<float>(size_),
                             own(now_.pass.d_outputs()));
    now_.pass.backward(networks.actor.values.data(), actor_transposed_, range);
  }

  SacLosses update_temperature(SacNetworks& networks, const SacBatch& batch) {
    float log_probability = 0;
    float value = 0;
    for (int i = 0; i < size_; ++i) {
      log_probability += now_.log_probability.row(0)[i];
      value += std::min(critics_[0].chosen_values()[i], critics_[1].chosen_values()[i]);
    }
    log_probability /= static_cast<float>(size_);
    const float slope = -(log_probability + batch.target_entropy);
    const SacLosses losses{
        .critic = critics_[0].loss + critics_[1].loss,
        .actor = temperature_ * log_probability - value / static_cast<float>(size_),
        .temperature = networks.log_temperature.values[0] * slope};
    networks.log_temperature.gradient[0] = slope;
    networks.log_temperature.apply();
    return losses;
  }

  int size_;
  float temperature_ = 0;
  Side now_;
  Side next_;
  std::array<Critic, 2> critics_;
  MlpPass::Transposed actor_transposed_;
  Table d_actions_;
  kernels::WorkerPair pair_;
};

}  // namespace

std::unique_ptr<SacBackend> make_fused_sac(const SacNetworks& networks, int batch, int threads,
                                           Precision precision) {
  return std::make_unique<FusedSac>(networks, batch, threads, precision);
}

}  // namespace inlier
