// A NarxEnsemble as dynamics.pt.
#include <fmt/format.h>

#include "dynamics_files.hpp"
#include "inlier/world_model/narx_model.hpp"

namespace inlier {
namespace {

// Members run side by side, along a leading dimension. In float32, the changes of a plant that is
// sampled far faster than it moves would be lost in the sums.
constexpr auto kBody = R"(
    rows = rows.double()
    turns = torch.floor((rows[:, 1:] - rows[:, :-1]) / 6.283185307179586 + 0.5).cumsum(1)
    rows = rows - self.column_turn * torch.cat([torch.zeros_like(rows[:, :1]), turns], 1)
    taps = torch.matmul(rows.flatten(1), self.tap_weights)
    taps = torch.where(self.tap_form == {cosine}, torch.cos(taps), torch.where(self.tap_form == {sine}, torch.sin(taps), taps))
    taps = (taps - self.tap_centre) * self.tap_scale
    seen = taps[:, {linear}:]
    factors = seen.clamp(-{most:.1f}, {most:.1f}).index_select(1, self.products).reshape(rows.size(0), {products}, 3)
    hidden = torch.cat([torch.tanh(torch.matmul(seen, self.unit_weights.transpose(1, 2))), factors.prod(2).expand([{members}, -1, -1])], 2)
    change = torch.matmul(taps[:, :{linear}], self.linear_weights.transpose(1, 2)) * self.spread
    change = change + torch.matmul(hidden, self.head_weights.transpose(1, 2)) * self.reach
    result = torch.minimum(torch.maximum(rows[:, -1, :{n}] + change, self.low), self.high).mean(0)
    result = result - self.column_turn[:{n}] * torch.floor(result / 6.283185307179586 + 0.5)
    return result.type_as(observations)
)";

void add_taps(const NarxModel& model, Archive& data) {
  const Spec& spec = model.spec();
  const std::int64_t count = std::ssize(model.taps());
  const int window = model.window();
  std::vector<double> weights(count * window * spec.width());
  std::vector<std::int64_t> forms;
  std::vector<double> centres;
  std::vector<double> scales;
  for (const Tap& tap : model.taps()) {
    const auto weight = [&](int back) -> double& {
      return weights[((window - 1 - back) * spec.width() + tap.column) * count + std::ssize(forms)];
    };
    if (tap.form == Tap::Form::difference) {
      for (int back = tap.first; back < tap.last; ++back) weight(back) = 1;
      weight(tap.origin) = tap.first - tap.last;
    } else if (tap.form != Tap::Form::one) {
      weight(tap.origin) = 1;
    }
    forms.push_back(static_cast<std::int64_t>(tap.form));
    centres.push_back(tap.form == Tap::Form::one ? -1 : tap.centre);
    scales.push_back(tap.block_slope());
  }
  std::vector<double> turns(spec.width());
  for (int column = 0; column < spec.state_size(); ++column)
    turns[column] = spec.column(column).angle ? 2 * std::numbers::pi : 0;
  std::vector<std::int64_t> products;
  for (const NarxModel::Product& product : model.products())
    products.insert(products.end(), product.begin(), product.end());
  data.tensors.insert({{"tap_weights", Tensor::of(weights, {window * spec.width(), count})},
                       {"tap_form", Tensor::of(forms)},
                       {"tap_centre", Tensor::of(centres)},
                       {"tap_scale", Tensor::of(scales)},
                       {"column_turn", Tensor::of(turns)},
                       {"products", Tensor::of(products)}});
}

}  // namespace

std::map<std::string, std::string> NarxEnsemble::files() const {
  const NarxModel& first = *members.front();
  const int n = first.spec().observation_size();
  Archive data;
  add_taps(first, data);
  for (const auto& shared : members) {
    const NarxModel& member = *shared;
    const auto add = [&](const char* name, const double* values, int rows, int cols) {
      Tensor& all = data.tensors[name];
      all.type = Tensor::type_of<double>();
      all.shape = {std::ssize(members), rows, cols};
      all.bytes += Tensor::of(std::span(values, rows * cols)).bytes;
    };
    const double* parameters = member.parameters.data();
    add("linear_weights", parameters, n, member.linear_size());
    add("unit_weights", parameters + member.unit_row(0), member.units(), member.network_size());
    add("head_weights", parameters + member.head_row(0), n, member.hidden_size());
    add("spread", member.spread.data(), 1, n);
    add("reach", member.reach.data(), 1, n);
    add("low", member.low.data(), 1, n);
    add("high", member.high.data(), 1, n);
  }
  const std::string body = fmt::format(
      fmt::runtime(kBody), fmt::arg("n", n), fmt::arg("members", members.size()),
      fmt::arg("cosine", static_cast<int>(Tap::Form::cosine)),
      fmt::arg("sine", static_cast<int>(Tap::Form::sine)), fmt::arg("linear", first.linear_size()),
      fmt::arg("products", first.products().size()), fmt::arg("most", NarxModel::kMostFactor));
  return dynamics_files(first.spec(), first.window(), body, std::move(data));
}

}  // namespace inlier
