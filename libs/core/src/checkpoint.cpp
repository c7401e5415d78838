#include "inlier/core/checkpoint.hpp"

#include <algorithm>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

// Copies the entries whose names start with `strip`, and gives them `prepend` in its place.
template <class Map>
void copy_renamed(const Map& from, const std::string& strip, const std::string& prepend, Map& to) {
  for (auto at = from.lower_bound(strip); at != from.end() && at->first.starts_with(strip); ++at) {
    to[prepend + at->first.substr(strip.size())] = at->second;
  }
}

}  // namespace

bool Checkpoint::has(const std::string& name) const {
  const std::string whole = prefix_ + name;
  const auto holds = [&](const auto& named) {
    const auto member = named.lower_bound(whole + ".");
    return named.contains(whole) ||
           (member != named.end() && member->first.starts_with(whole + "."));
  };
  return restoring() && (holds(from_->tensors) || holds(from_->texts));
}

void Checkpoint::operator()(const std::string& name, std::string& text) {
  if (restoring()) {
    text = from_->text(prefix_ + name);
  } else {
    to_->texts[prefix_ + name] = text;
  }
}

void Checkpoint::operator()(const std::string& name, Archive& archive) {
  const std::string prefix = prefix_ + name + ".";
  if (restoring()) {
    archive = {};
    copy_renamed(from_->tensors, prefix, "", archive.tensors);
    copy_renamed(from_->texts, prefix, "", archive.texts);
  } else {
    copy_renamed(archive.tensors, "", prefix, to_->tensors);
    copy_renamed(archive.texts, "", prefix, to_->texts);
  }
}

void Checkpoint::copy_out(const std::string& name, std::string_view type,
                          std::span<std::byte> out) const {
  const Tensor& tensor = from_->tensor(prefix_ + name);
  if (tensor.count(type, 1) != out.size()) {
    throw Error("the stored '{}{}' has {} bytes, where {} were expected", prefix_, name,
                tensor.bytes.size(), out.size());
  }
  std::ranges::copy(std::as_bytes(std::span(tensor.bytes)), out.begin());
}

}  // namespace inlier
