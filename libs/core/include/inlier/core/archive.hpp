#pragma once

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "inlier/core/matrix.hpp"

namespace inlier {

/// The version of every archive that we store.
inline constexpr int kArchiveFormat = 1;

/// Row-major values. `type` is a safetensors name; any other plain type is stored as its bytes.
struct Tensor {
  std::string type;
  std::vector<std::int64_t> shape;
  std::string bytes;

  template <class T>
  static constexpr std::string_view type_of() {
    if (std::is_same_v<T, float>) return "F32";
    if (std::is_same_v<T, double>) return "F64";
    if (std::is_same_v<T, std::int32_t>) return "I32";
    if (std::is_same_v<T, std::int64_t>) return "I64";
    return "U8";
  }

  /// One-dimensional, unless a shape is given.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  static Tensor of(std::span<const T> values, std::vector<std::int64_t> shape = {}) {
    const auto count = type_of<T>() == "U8" ? values.size_bytes() : values.size();
    if (shape.empty()) shape = {static_cast<std::int64_t>(count)};
    return {std::string(type_of<T>()), std::move(shape),
            std::string(reinterpret_cast<const char*>(values.data()), values.size_bytes())};
  }
  template <class T>
  static Tensor of(const std::vector<T>& values, std::vector<std::int64_t> shape = {}) {
    return of(std::span<const T>(values), std::move(shape));
  }
  static Tensor of(const Matrix& values);

  template <class T>
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> result(count(type_of<T>(), sizeof(T)));
    if (!bytes.empty()) std::memcpy(static_cast<void*>(result.data()), bytes.data(), bytes.size());
    return result;
  }

  /// How many items of this size it holds. Throws if it holds another type.
  [[nodiscard]] std::size_t count(std::string_view item_type, std::size_t item_size) const;

  bool operator==(const Tensor&) const = default;
};

/// Named tensors and texts. On disk it is a safetensors file with a version and a checksum, so
/// loading one runs no code.
struct Archive {
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> texts;

  /// These throw Error where the name is missing.
  [[nodiscard]] const Tensor& tensor(const std::string& name) const;
  [[nodiscard]] const std::string& text(const std::string& name) const;

  [[nodiscard]] std::string serialise() const;
  /// Throws InputError, starting with `source`, if it is damaged or from a newer release.
  static Archive parse(std::string_view bytes, std::string_view source);

  void save(const std::filesystem::path& path) const;
  static Archive load(const std::filesystem::path& path);

  bool operator==(const Archive&) const = default;
};

}  // namespace inlier
