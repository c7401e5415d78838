#pragma once

#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "inlier/core/archive.hpp"

namespace inlier {

/// Saves or restores a list of members, so that an object lists its state once:
///
///     void checkpoint(Checkpoint& keep) { keep("steps", steps_); keep("rng", rng_); }
///
/// It takes plain values, strings, spans, vectors, Eigen matrices, and anything with such a member.
class Checkpoint {
 public:
  template <class T>
  static Archive save(T& object) {
    Archive archive;
    Checkpoint keep(&archive, nullptr, "");
    object.checkpoint(keep);
    return archive;
  }

  template <class T>
  static void restore(T& object, const Archive& archive) {
    Checkpoint keep(nullptr, &archive, "");
    object.checkpoint(keep);
  }

  /// For rebuilding what is derived from the state.
  [[nodiscard]] bool restoring() const { return from_ != nullptr; }

  /// Whether what is being restored holds `name`, or members under it. For migrations.
  [[nodiscard]] bool has(const std::string& name) const;

  void operator()(const std::string& name, std::string& text);
  void operator()(const std::string& name, Archive& archive);

  /// A span keeps its size; restoring another size is an error.
  template <class T>
  void operator()(const std::string& name, std::span<T> values) {
    if (!restoring()) {
      to_->tensors[prefix_ + name] = Tensor::of(std::span<const T>(values));
    } else {
      copy_out(name, Tensor::type_of<T>(), std::as_writable_bytes(values));
    }
  }

  template <class T, class Allocator>
  void operator()(const std::string& name, std::vector<T, Allocator>& values) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (restoring()) {
        values.resize(from_->tensor(prefix_ + name).count(Tensor::type_of<T>(), sizeof(T)));
      }
      (*this)(name, std::span<T>(values));
    } else {
      auto size = static_cast<std::int64_t>(values.size());
      (*this)(name + ".size", size);
      if constexpr (std::is_default_constructible_v<T>) values.resize(size);
      for (std::int64_t i = 0; i < size; ++i) (*this)(name + "." + std::to_string(i), values.at(i));
    }
  }

  template <class T>
  void operator()(const std::string& name, T& value) {
    if constexpr (requires { value.checkpoint(*this); }) {
      Checkpoint inner(to_, from_, prefix_ + name + ".");
      value.checkpoint(inner);
    } else if constexpr (std::is_base_of_v<Eigen::EigenBase<T>, T>) {
      std::int64_t shape[] = {value.rows(), value.cols()};
      (*this)(name + ".shape", std::span<std::int64_t>(shape));
      value.resize(shape[0], shape[1]);
      (*this)(name, std::span<typename T::Scalar>(value.data(), value.size()));
    } else {
      (*this)(name, std::span<T>(&value, 1));
    }
  }

 private:
  Checkpoint(Archive* to, const Archive* from, std::string prefix)
      : to_(to), from_(from), prefix_(std::move(prefix)) {}

  void copy_out(const std::string& name, std::string_view type, std::span<std::byte> out) const;

  Archive* to_;
  const Archive* from_;
  std::string prefix_;
};

/// Whatever changes between steps belongs in checkpoint().
class Stateful {
 public:
  virtual ~Stateful() = default;
  virtual void checkpoint(Checkpoint& keep) = 0;
};

}  // namespace inlier
