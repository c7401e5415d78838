// Scripts into TorchScript files, and policy.pt back into a Policy.
#include "modules.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <torch/csrc/jit/serialization/import.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "inlier/core/error.hpp"
#include "inlier/nn/deployed.hpp"
#include "inlier/nn/runtime.hpp"
#include "inlier/nn/torchscript.hpp"

namespace inlier::nn {
namespace {

at::Tensor to_torch(const Tensor& tensor) {
  static const std::map<std::string, at::ScalarType> types = {{"F32", at::kFloat},
                                                              {"F64", at::kDouble},
                                                              {"I32", at::kInt},
                                                              {"I64", at::kLong},
                                                              {"U8", at::kByte}};
  at::Tensor result = at::empty(tensor.shape, types.at(tensor.type));
  std::ranges::copy(tensor.bytes, static_cast<char*>(result.data_ptr()));
  return result;
}

at::Tensor borrowed(const Matrix& rows) {
  return at::from_blob(const_cast<float*>(rows.data()), {rows.rows(), rows.cols()});
}

class ModulePolicy final : public ScriptPolicy {
 public:
  explicit ModulePolicy(const torch::jit::Module& module)
      : module_(module),
        spec_(Json::parse(module_.attr("columns").toStringRef()).get<Spec>()),
        window_(static_cast<int>(module_.attr("window").toInt())) {}

  [[nodiscard]] const Spec& spec() const override { return spec_; }
  [[nodiscard]] int window() const override { return window_; }
  [[nodiscard]] Script script() const override { throw Error("a loaded policy has no script"); }

  void act(const History& history, Rows actions) override {
    const PlainInference plain;
    Matrix known(history.lanes(), window_ * spec_.width());
    // A cold start rests under the mean action of the policy's logs, not that of the plant's range.
    History own(spec_, 1, window_);
    for (int lane = 0; lane < history.lanes(); ++lane) {
      const int count = std::min(history.known(lane), window_);
      own.start(0, Eigen::Map<const Matrix>(history.last(lane, count).data(), count, spec_.width()),
                count);
      own.recall(0, row_span(known, lane));
    }
    const at::Tensor rows = at::from_blob(known.data(), {history.lanes(), window_, spec_.width()});
    const at::Tensor chosen = module_
                                  .run_method("act", rows.slice(2, 0, spec_.state_size()),
                                              rows.slice(1, 0, -1).slice(2, spec_.state_size()))
                                  .toTensor()
                                  .contiguous();
    actions = Eigen::Map<const Matrix>(chosen.data_ptr<float>(), actions.rows(), actions.cols());
  }

  void reset() override { module_.run_method("reset"); }

  Matrix forward(const Matrix& states) override {
    const at::Tensor chosen = call("forward", states);
    return Eigen::Map<const Matrix>(chosen.data_ptr<float>(), states.rows(), spec_.action_size());
  }

  void observe(const Matrix& states, const Matrix& actions) override {
    const PlainInference plain;
    module_.run_method("observe", borrowed(states), borrowed(actions));
  }

  std::vector<int> status(const Matrix& states) override {
    const at::Tensor bits = call("status", states);
    return {bits.data_ptr<std::int64_t>(), bits.data_ptr<std::int64_t>() + states.rows()};
  }

  std::optional<std::vector<bool>> in_data(const Matrix& states) override {
    if (!module_.find_method("in_data")) return std::nullopt;
    const at::Tensor covered = call("in_data", states);
    return std::vector<bool>(covered.data_ptr<bool>(), covered.data_ptr<bool>() + states.rows());
  }

 private:
  at::Tensor call(const std::string& method, const Matrix& states) {
    const PlainInference plain;
    return module_.run_method(method, borrowed(states)).toTensor().contiguous();
  }

  torch::jit::Module module_;
  Spec spec_;
  int window_;
};

}  // namespace

std::string cause_of(const std::exception& error) {
  if (const auto* ours = dynamic_cast<const c10::Error*>(&error)) {
    return ours->msg().substr(0, ours->msg().find('\n'));
  }
  // The interpreter puts the cause after its traceback.
  std::string text = error.what();
  text.erase(text.find_last_not_of("\n ") + 1);
  return text.substr(text.find_last_of('\n') + 1);
}

torch::jit::Module load_module(const std::string& bytes, const std::string& source,
                               at::Device device) {
  try {
    std::istringstream stream(bytes);
    return torch::jit::load(stream, device);
  } catch (const std::exception& error) {
    throw InputError(
        "{}: not a TorchScript module ({:.100}). Save one with torch.jit.script(model).save(path) "
        "or torch.jit.trace, not with torch.save.",
        source, cause_of(error));
  }
}

std::string compile(const Script& script, int window) {
  torch::jit::Module module("__torch__.Inlier");
  module.register_attribute("training", c10::BoolType::get(), false);
  module.register_attribute("window", c10::IntType::get(), window);
  for (const auto& [name, tensor] : script.data.tensors)
    module.register_buffer(name, to_torch(tensor));
  for (const auto& [name, text] : script.data.texts) {
    module.register_attribute(name, c10::StringType::get(), text);
  }
  module.define(script.source);
  std::ostringstream stream;
  module.save(stream);
  return std::move(stream).str();
}

std::unique_ptr<ScriptPolicy> load_policy(const std::string& bytes, const std::string& source) {
  const torch::jit::Module module = load_module(bytes, source, at::kCPU);
  if (!module.hasattr("export_format") || !module.find_method("act")) {
    throw InputError("{}: not a policy that inlier exported.", source);
  }
  require_known_format(module.attr("export_format").toStringRef(), source);
  return std::make_unique<ModulePolicy>(module);
}

void prepare(const Hardware& hardware) {
  at::set_num_threads(hardware.threads);
  if (hardware.device == "cuda" && !at::hasCUDA()) {
    throw InputError(
        "--device cuda: no GPU can be used, because this LibTorch was built without CUDA or finds "
        "no device. Leave the option out, or see docs/performance.md for a CUDA build.");
  }
}

}  // namespace inlier::nn
