#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace inlier::exports {

/// Collects the parts of an ONNX model, and writes them as onnx.proto lays down.
class OnnxFile {
 public:
  enum class Type : std::uint8_t { float32 = 1, uint8 = 2, int32 = 6, int64 = 7, float64 = 11 };
  using Shape = std::vector<std::int64_t>;

  /// A node of operator set 13. Returns the name of its result. The same node is added only once.
  /// The attribute `axes` becomes a list of one.
  std::string node(const std::string& op, const std::vector<std::string>& inputs,
                   const std::map<std::string, std::int64_t>& attributes = {});
  /// Returns its name. The same tensor is stored only once.
  template <class T>
  std::string tensor(Type type, const std::vector<T>& values, const Shape& shape) {
    return raw_tensor(
        type, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}, shape);
  }

  /// Each has a leading dimension B, which `shape` leaves out.
  void input(const std::string& name, Type type, const Shape& shape);
  void output(const std::string& name, Type type, const Shape& shape, const std::string& value);

  [[nodiscard]] std::string bytes(std::string_view description,
                                  const std::map<std::string, std::string>& metadata) const;

 private:
  std::string raw_tensor(Type type, std::string_view bytes, const Shape& shape);

  std::string graph_;                         // The fields of a GraphProto.
  std::map<std::string, std::string> names_;  // Of nodes and tensors, by their other fields.
};

}  // namespace inlier::exports
