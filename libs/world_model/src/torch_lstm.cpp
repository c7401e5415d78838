#include "inlier/nn/autograd.hpp"
#include "inlier/world_model/lstm_backend.hpp"

namespace inlier {
namespace {

class TorchLstm final : public LstmBackend {
 public:
  TorchLstm(const kernels::Lstm& lstm, const std::string& device) : lstm_(lstm), device_(device) {}

  float gradient(const float* parameters, kernels::ConstView windows, kernels::ConstView targets,
                 float* gradient) override {
    const nn::Leaves leaves(std::array{lstm_.gates, lstm_.head}, parameters, device_);
    const torch::Tensor inputs = nn::tensor(windows, device_).unflatten(1, {-1, lstm_.inputs});
    const torch::Tensor start = inputs.new_zeros({1, windows.rows, lstm_.units});
    const torch::Tensor bias = leaves.bias(0).squeeze(0);
    const std::vector<torch::Tensor> weights = {
        leaves.weights(0).slice(0, 0, lstm_.inputs).t().contiguous(),
        leaves.weights(0).slice(0, lstm_.inputs).t().contiguous(), bias, torch::zeros_like(bias)};
    const torch::Tensor hidden = std::get<1>(
        torch::lstm(inputs, {start, start}, weights, /*has_biases=*/true, /*num_layers=*/1,
                    /*dropout=*/0, /*train=*/true, /*bidirectional=*/false, /*batch_first=*/true));
    const torch::Tensor outputs = torch::addmm(leaves.bias(1), hidden[0], leaves.weights(1).t());
    const torch::Tensor loss = torch::mse_loss(outputs, nn::tensor(targets, device_).t());
    leaves.differentiate(loss, gradient);
    return loss.item<float>();
  }

 private:
  kernels::Lstm lstm_;
  torch::Device device_;
};

}  // namespace

std::unique_ptr<LstmBackend> make_torch_lstm(const kernels::Lstm& lstm, const std::string& device) {
  return std::make_unique<TorchLstm>(lstm, device);
}

}  // namespace inlier
