#include "onnx_format.hpp"

#include <bit>

namespace inlier::exports {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

constexpr int kIrVersion = 7;
constexpr int kOperatorSet = 13;

// The numbers of the fields in onnx.proto.
enum ModelField {
  kVersion = 1,
  kProducer = 2,
  kDescription = 6,
  kGraph,
  kOperators,
  kMetadata = 14
};
enum GraphField { kNode = 1, kGraphName = 2, kInitializer = 5, kInput = 11, kOutput = 12 };
enum NodeField { kArgument = 1, kResult = 2, kOperator = 4, kAttribute = 5 };
enum AttributeField { kAttributeName = 1, kInt = 3, kInts = 8, kAttributeType = 20 };
enum TensorField { kDimensions = 1, kDataType = 2, kTensorName = 8, kRawData = 9 };
enum AttributeType { kIntType = 2, kIntsType = 7 };

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes += static_cast<char>(value);
}

// A message of Protocol Buffers is its fields, end to end.
std::string whole(int number, std::int64_t value) { return varint(number << 3) + varint(value); }
std::string field(int number, std::string_view bytes) {
  return (varint(number << 3 | 2) + varint(bytes.size())).append(bytes);
}

// ValueInfoProto{name, TypeProto{Tensor{elem_type, TensorShapeProto{Dimension...}}}}
std::string value_info(const std::string& name, OnnxFile::Type type, const OnnxFile::Shape& shape) {
  std::string dimensions = field(1, field(2, "B"));
  for (const std::int64_t size : shape) dimensions += field(1, whole(1, size));
  return field(1, name) +
         field(2, field(1, whole(1, static_cast<int>(type)) + field(2, dimensions)));
}

}  // namespace

std::string OnnxFile::node(const std::string& op, const std::vector<std::string>& inputs,
                           const std::map<std::string, std::int64_t>& attributes) {
  std::string fields = field(kOperator, op);
  for (const std::string& input : inputs) fields += field(kArgument, input);
  for (const auto& [name, value] : attributes) {
    const bool is_list = name == "axes";
    fields += field(kAttribute, field(kAttributeName, name) + whole(is_list ? kInts : kInt, value) +
                                    whole(kAttributeType, is_list ? kIntsType : kIntType));
  }
  const auto [named, is_new] = names_.emplace(fields, "v" + std::to_string(names_.size()));
  if (is_new) graph_ += field(kNode, fields + field(kResult, named->second));
  return named->second;
}

std::string OnnxFile::raw_tensor(Type type, std::string_view bytes, const Shape& shape) {
  std::string fields;
  for (const std::int64_t size : shape) fields += whole(kDimensions, size);
  fields += whole(kDataType, static_cast<int>(type)) + field(kRawData, bytes);
  const auto [named, is_new] = names_.emplace(fields, "c" + std::to_string(names_.size()));
  if (is_new) graph_ += field(kInitializer, fields + field(kTensorName, named->second));
  return named->second;
}

void OnnxFile::input(const std::string& name, Type type, const Shape& shape) {
  graph_ += field(kInput, value_info(name, type, shape));
}

void OnnxFile::output(const std::string& name, Type type, const Shape& shape,
                      const std::string& value) {
  graph_ +=
      field(kNode, field(kOperator, "Identity") + field(kArgument, value) + field(kResult, name));
  graph_ += field(kOutput, value_info(name, type, shape));
}

std::string OnnxFile::bytes(std::string_view description,
                            const std::map<std::string, std::string>& metadata) const {
  std::string model = whole(kVersion, kIrVersion) + field(kProducer, "inlier") +
                      field(kDescription, description) +
                      field(kGraph, field(kGraphName, "controller") + graph_) +
                      field(kOperators, field(1, "") + whole(2, kOperatorSet));
  for (const auto& [key, value] : metadata)
    model += field(kMetadata, field(1, key) + field(2, value));
  return model;
}

}  // namespace inlier::exports
