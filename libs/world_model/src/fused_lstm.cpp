#include "inlier/world_model/lstm_backend.hpp"

namespace inlier {
namespace {

class FusedLstm final : public LstmBackend {
 public:
  FusedLstm(const kernels::Lstm& lstm, int window, int batch)
      : pass_(lstm, window, batch, /*for_training=*/true), slopes_(lstm.head.bias.cols, batch) {}

  float gradient(const float* parameters, kernels::ConstView windows, kernels::ConstView targets,
                 float* gradient) override {
    const kernels::ConstView outputs = pass_.forward(parameters, windows);
    const float share = 1.0F / static_cast<float>(outputs.rows * outputs.cols);
    float squares = 0;
    for (int j = 0; j < outputs.rows; ++j) {
      for (int i = 0; i < outputs.cols; ++i) {
        const float error = outputs.row(j)[i] - targets.row(j)[i];
        slopes_.row(j)[i] = 2 * share * error;
        squares += error * error;
      }
    }
    pass_.backward(parameters, slopes_.view().slice_cols(0, outputs.cols), gradient);
    return squares * share;
  }

 private:
  kernels::LstmPass pass_;
  kernels::Table slopes_;
};

}  // namespace

std::unique_ptr<LstmBackend> make_fused_lstm(const kernels::Lstm& lstm, int window, int batch) {
  return std::make_unique<FusedLstm>(lstm, window, batch);
}

}  // namespace inlier
