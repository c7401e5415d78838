#include "inlier/world_model/script_model.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/core/files.hpp"
#include "inlier/nn/modules.hpp"
#include "inlier/world_model/forecast.hpp"

namespace inlier {
namespace {

constexpr std::uintmax_t kMostBytes = std::uintmax_t{4} << 30;
constexpr int kLongestWindow = 1024;

class ModuleDynamics final : public Dynamics {
 public:
  ModuleDynamics(const torch::jit::Module& module, Spec spec, int window, at::Device device,
                 std::string source)
      : module_(module),
        spec_(std::move(spec)),
        window_(window),
        device_(device),
        source_(std::move(source)) {
    const auto is_double = [](const at::Tensor& values) { return values.dtype() == at::kDouble; };
    for (const at::Tensor& values : module_.parameters()) {
      if (is_double(values)) type_ = at::kDouble;
    }
    // Our own exports aside, a module with buffers alone takes their type.
    if (module_.parameters().size() > 0 || module_.hasattr("export_format")) return;
    for (const at::Tensor& values : module_.buffers()) {
      if (is_double(values)) type_ = at::kDouble;
    }
  }

  [[nodiscard]] int window() const override { return window_; }

  void predict(const History& history, int first_lane, Rows next) const override {
    const nn::PlainInference plain;
    const std::int64_t batch = next.rows();
    const int n = spec_.observation_size();
    Matrix windows(batch, window_ * spec_.width());
    for (int i = 0; i < batch; ++i) {
      std::ranges::copy(history.last(first_lane + i, window_), &windows(i, 0));
    }
    const at::Tensor rows =
        at::from_blob(windows.data(), {batch, window_, spec_.width()}).to(device_, type_);
    const at::Tensor result =
        call(rows.slice(2, 0, n).contiguous(),
             at::cat({rows.slice(2, spec_.state_size()), rows.slice(2, n, spec_.state_size())}, 2));
    next = Eigen::Map<const Matrix>(result.data_ptr<float>(), batch, n);
    for (int j = 0; j < n; ++j) {
      if (!spec_.observations[j].angle) continue;
      for (float& angle : next.col(j)) angle = static_cast<float>(wrap_angle(angle));
    }
  }

 private:
  [[nodiscard]] at::Tensor call(const at::Tensor& observations, const at::Tensor& actions) const {
    c10::IValue value;
    try {
      value = module_.get_method("forward")({observations, actions});
    } catch (const std::exception& error) {
      throw InputError("{}: forward failed on observations [{}] and actions [{}]: {:.200}", source_,
                       fmt::join(observations.sizes(), ", "), fmt::join(actions.sizes(), ", "),
                       nn::cause_of(error));
    }
    if (value.isTuple() && value.toTupleRef().size() > 0) {
      value = c10::IValue(value.toTupleRef().elements()[0]);
    }
    if (!value.isTensor()) {
      throw InputError(
          "{}: forward returned the type {}. Return a tensor, or a tuple that starts with one.",
          source_, value.type()->repr_str());
    }
    const at::Tensor& result = value.toTensor();
    if (!result.is_floating_point()) {
      throw InputError("{}: forward returned the type {}. Return float32 or float64.", source_,
                       c10::toString(result.scalar_type()));
    }
    if (!result.sizes().equals({observations.size(0), observations.size(2)})) {
      throw InputError(
          "{}: forward returned the shape [{}]. Return the next observations, [{}, {}].", source_,
          fmt::join(result.sizes(), ", "), observations.size(0), observations.size(2));
    }
    return result.to(at::kCPU, at::kFloat).contiguous();
  }

  torch::jit::Module module_;
  Spec spec_;
  int window_;
  at::Device device_;
  at::ScalarType type_ = at::kFloat;
  std::string source_;
};

int window_of(const torch::jit::Module& module, std::optional<int> given,
              const std::string& source) {
  if (!module.hasattr("window")) {
    if (given) return *given;
    throw InputError(
        "{}: the module has no 'window' attribute. Set dynamics.window to the rows of "
        "history that it takes.",
        source);
  }
  const c10::IValue own = module.attr("window");
  if (!own.isInt() || own.toInt() < 1 || own.toInt() > kLongestWindow) {
    throw InputError("{}: its 'window' must be an int from 1 to {}.", source, kLongestWindow);
  }
  if (given && *given != own.toInt()) {
    throw InputError("{}: its window is {}, but dynamics.window is {}. Leave that key out.", source,
                     own.toInt(), *given);
  }
  return static_cast<int>(own.toInt());
}

// Both formats are zip files, whose entries' names stand in plain text.
void refuse_exported_program(std::string_view bytes, const std::string& source) {
  const auto holds = [&](std::string_view name) { return bytes.find(name) != std::string::npos; };
  if (!bytes.starts_with("PK") || holds("/constants.pkl")) return;
  if (!holds("/archive_format") && !holds("serialized_exported_program.json")) return;
  throw InputError(
      "{}: it was saved by torch.export, and LibTorch can run such a program only in Python. "
      "Convert it there: torch.jit.trace(torch.export.load(FILE).module(), (observations, "
      "actions)).save(\"model.pt\"), and set dynamics.window.",
      source);
}

// Two batch sizes, because tracing can freeze one; each twice, because it can freeze dropout on.
void probe(const Dynamics& dynamics, const Spec& spec, const std::string& source) {
  Rng rng(0);
  for (const int lanes : {7, 1}) {
    History history(spec, lanes, dynamics.window());
    Matrix row(1, spec.width());
    for (int lane = 0; lane < lanes; ++lane) {
      for (int j = 0; j < spec.width(); ++j) {
        row(0, j) = static_cast<float>(rng.uniform(spec.column(j).low, spec.column(j).high));
      }
      history.start(lane, row, 1);
    }
    Matrix first(lanes, spec.observation_size());
    Matrix second = first;
    dynamics.predict(history, 0, first);
    dynamics.predict(history, 0, second);
    if (!first.allFinite()) {
      throw InputError("{}: its output is not finite for inputs within the logged range.", source);
    }
    if (first != second) {
      throw InputError(
          "{}: its output is random: one input gave two results. Was dropout left on? "
          "Call model.eval() before scripting or tracing.",
          source);
    }
  }
}

}  // namespace

std::unique_ptr<Dynamics> load_dynamics(const std::filesystem::path& file, const Spec& spec,
                                        std::optional<int> window, const std::string& device) {
  const std::string source = file.string();
  if (std::error_code error; std::filesystem::file_size(file, error) > kMostBytes && !error) {
    throw InputError("{}: it is past the limit of 4 GiB for a model.", source);
  }
  const std::string bytes = read_file(file);
  refuse_exported_program(bytes, source);
  const torch::jit::Module module = nn::load_module(bytes, source, at::Device(device));
  const auto forward = module.find_method("forward");
  const auto arguments =
      forward ? forward->function().getSchema().arguments() : std::vector<c10::Argument>();
  const auto required = std::ranges::count_if(
      arguments, [](const c10::Argument& argument) { return !argument.default_value(); });
  if (arguments.size() < 3 || required > 3) {
    throw InputError(
        "{}: wrong signature. It needs forward(observations[B, W, n], actions[B, W, m + d]), "
        "and its forward takes {} arguments.",
        source, std::max(std::ssize(arguments) - 1, 0L));
  }
  if (module.hasattr("export_format")) {
    const auto theirs = Json::parse(module.attr("columns").toStringRef()).get<Spec>();
    if (theirs.width() != spec.width() || theirs.observation_size() != spec.observation_size()) {
      throw InputError("{}: it was made for the columns {}, and this config has {}.", source,
                       fmt::join(theirs.names(), ", "), fmt::join(spec.names(), ", "));
    }
  }
  auto dynamics = std::make_unique<ModuleDynamics>(module, spec, window_of(module, window, source),
                                                   at::Device(device), source);
  probe(*dynamics, spec, source);
  return dynamics;
}

void ScriptModel::Options::keys(Keys& key) {
  key("file", file, "A scripted or traced module");
  key("window", window, "Its rows of history, where it has no 'window' attribute")
      .at_least(1)
      .at_most(kLongestWindow);
}

ScriptModel::ScriptModel(const Options& options, const ModelContext& context)
    : file_(context.run ? *context.run / "dynamics.pt"
                        : context.folder / options.file.value_or("")) {
  if (!context.run && options.file.value_or("").empty())
    throw InputError("dynamics.file is missing: name the TorchScript file.");
  module_ = load_dynamics(file_, context.spec, options.window, context.hardware.device);
  bytes_ = read_file(file_);
}

void ScriptModel::fit(const Dataset& data, const Split& split, Rng /*rng*/,
                      const Train& /*train*/) {
  residuals_ =
      noise_of(*module_, data, thinned(Anchors(split.validation, module_->window(), 1), 1024));
  if (!residuals_.allFinite())
    throw InputError("{}: its output is not finite on the logged rows.", file_.string());
}

Json ScriptModel::choices() const { return {{"window", module_->window()}}; }

}  // namespace inlier
