#include "inlier/world_model/delay.hpp"

namespace inlier {
namespace {

History with_late_actions(const History& history, const Spec& spec, int first_lane, int lanes,
                          int window, int steps) {
  History late(spec, lanes, window);
  Matrix rows;
  for (int lane = 0; lane < lanes; ++lane) {
    rows = Eigen::Map<const Matrix>(history.last(first_lane + lane, window).data(), window,
                                    spec.width());
    auto actions = rows.rightCols(spec.action_size());
    for (int row = window - 1; row > 0; --row)
      actions.row(row) = actions.row(std::max(row - steps, 0));
    late.start(lane, rows, window);
  }
  return late;
}

class Delayed final : public Dynamics {
 public:
  Delayed(std::shared_ptr<const Dynamics> model, Spec spec, int steps)
      : model_(std::move(model)), spec_(std::move(spec)), steps_(steps) {}

  [[nodiscard]] int window() const override { return model_->window(); }
  void predict(const History& history, int first_lane, Rows next) const override {
    model_->predict(with_late_actions(history, spec_, first_lane, static_cast<int>(next.rows()),
                                      window(), steps_),
                    0, next);
  }

 private:
  std::shared_ptr<const Dynamics> model_;
  Spec spec_;
  int steps_;
};

}  // namespace

std::shared_ptr<const Dynamics> delayed(std::shared_ptr<const Dynamics> model, const Spec& spec,
                                        int steps) {
  return steps == 0 ? std::move(model) : std::make_shared<Delayed>(std::move(model), spec, steps);
}

DelayedPullBack::DelayedPullBack(std::shared_ptr<const LstmModel> model, Spec spec, int steps,
                                 int lanes)
    : window_(model->window()),
      prompt_(std::move(model), lanes),
      spec_(std::move(spec)),
      steps_(steps) {}

void DelayedPullBack::operator()(const History& history, const Matrix& d_next, Matrix& d_rows) {
  const int width = spec_.width();
  const int states = spec_.state_size();
  Matrix d_late = Matrix::Zero(history.lanes(), window_ * width);
  prompt_(with_late_actions(history, spec_, 0, history.lanes(), window_, steps_), d_next, d_late);
  auto d_window = d_rows.rightCols(d_late.cols());
  for (int row = 0; row < window_; ++row) {
    d_window.middleCols(row * width, states) += d_late.middleCols(row * width, states);
    d_window.middleCols(std::max(row - steps_, 0) * width + states, width - states) +=
        d_late.middleCols(row * width + states, width - states);
  }
}

}  // namespace inlier
