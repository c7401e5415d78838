// Any bytes are either refused with an InputError, or give an archive that saves and loads as
// itself.
#include <crc32c/crc32c.h>

#include <cstdlib>
#include <optional>

#include "inlier/core/checkpoint.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {
namespace {

// The input is the header's end, a newline, and the data. It gets a true length and checksum, or
// the fuzzer would never pass those.
std::string sealed(std::string_view input) {
  constexpr std::string_view kOpening = R"({"__metadata__":{"inlier.crc32c":")";
  const std::size_t end = std::min(input.find('\n'), input.size());
  const std::string header = "\"," + std::string(input.substr(0, end));
  const std::string rest = header + std::string(input.substr(std::min(end + 1, input.size())));
  const std::string opening = fmt::format("{}{:08x}", kOpening, crc32c::Crc32c(rest));
  const std::uint64_t length = opening.size() + header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + opening + rest;
}

struct State {
  std::vector<float> values;
  std::string text;
  Archive inner;
  std::int64_t steps = 0;
  Rng rng{0};

  void checkpoint(Checkpoint& keep) {
    keep("a", values);
    keep("t", text);
    keep("i", inner);
    keep("b", steps);
    keep("c", rng);
  }
};

std::optional<Archive> parsed(std::string_view bytes) {
  try {
    return Archive::parse(bytes, "input");
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void try_bytes(std::string_view bytes) {
  const std::optional<Archive> archive = parsed(bytes);
  if (!archive) return;
  std::size_t held = 0;
  for (const auto& [name, tensor] : archive->tensors) held += tensor.bytes.size();
  if (held > bytes.size() || parsed(archive->serialise()) != archive) std::abort();
  try {
    State state;
    Checkpoint::restore(state, *archive);
  } catch (const Error& mismatch) {
    if (std::string_view(mismatch.what()).empty()) std::abort();
  }
}

}  // namespace
}  // namespace inlier

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(bytes), size);
  inlier::try_bytes(input);
  inlier::try_bytes(inlier::sealed(input));
  return 0;
}
