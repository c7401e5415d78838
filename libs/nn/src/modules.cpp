// Writing and loading TorchScript files.
#include "inlier/nn/modules.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <torch/csrc/jit/serialization/import.h>

#include <sstream>

#include "inlier/core/error.hpp"
#include "inlier/nn/runtime.hpp"
#include "inlier/nn/script.hpp"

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

struct LoadedScript::State {
  torch::jit::Module module;
};

LoadedScript::LoadedScript(const std::string& bytes, const std::string& source)
    : state_(std::make_shared<State>(load_module(bytes, source, at::kCPU))) {}

std::vector<std::string> LoadedScript::operations(const std::string& method) const {
  std::vector<std::string> names;
  for (const torch::jit::Node* node : state_->module.get_method(method).graph()->nodes()) {
    if (node->kind() != c10::prim::Constant && node->kind() != c10::prim::GetAttr)
      names.emplace_back(node->kind().toQualString());
  }
  return names;
}

std::vector<float> LoadedScript::call(const std::string& method,
                                      const std::vector<Tensor>& arguments) const {
  const PlainInference plain;
  std::vector<c10::IValue> stack;
  stack.reserve(arguments.size());
  for (const Tensor& argument : arguments) stack.emplace_back(to_torch(argument));
  const at::Tensor result =
      state_->module.get_method(method)(std::move(stack)).toTensor().to(at::kFloat).contiguous();
  return {result.data_ptr<float>(), result.data_ptr<float>() + result.numel()};
}

void prepare(const Hardware& hardware) {
  at::set_num_threads(hardware.threads);
  if (hardware.device == "cuda" && !at::hasCUDA()) {
    throw InputError(
        "--device cuda: no GPU can be used, because this LibTorch was built without CUDA or finds "
        "no device. Leave the option out, or see docs/evidence/speed.md for a CUDA build.");
  }
}

}  // namespace inlier::nn
