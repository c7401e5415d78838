#include "inlier/core/archive.hpp"

#include <crc32c/crc32c.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/core/files.hpp"
#include "inlier/core/json.hpp"

namespace inlier {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

// The header opens with the checksum of every byte after it, so that it covers the header too.
constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);
constexpr std::string_view kOpening = R"({"__metadata__":{"inlier.crc32c":")";
constexpr std::size_t kChecksumAt = kLengthBytes + kOpening.size();
constexpr std::size_t kChecksumDigits = 8;
constexpr const char* kChecksumKey = "inlier.crc32c";
constexpr const char* kFormatKey = "inlier.format";

std::string checksum(std::string_view file) {
  const std::string_view covered = file.substr(kChecksumAt + kChecksumDigits);
  return fmt::format("{:08x}", crc32c::Crc32c(covered.data(), covered.size()));
}

bool fills_its_shape(const Tensor& tensor) {
  double bytes = tensor.type.ends_with("64") ? 8 : tensor.type.ends_with("32") ? 4 : 1;
  for (const std::int64_t size : tensor.shape) bytes *= static_cast<double>(size);
  return bytes == static_cast<double>(tensor.bytes.size());
}

// A plain conversion would take a fraction, or a number out of range.
std::vector<std::int64_t> sizes_in(const nlohmann::json& list) {
  std::vector<std::int64_t> sizes;
  for (const nlohmann::json& item : list) {
    sizes.push_back(item.is_number_integer() ? item.get<std::int64_t>() : -1);
    if (sizes.back() < 0) throw std::invalid_argument("not a size");
  }
  return sizes;
}

}  // namespace

Tensor Tensor::of(const Matrix& values) {
  return of(std::span<const float>(values.data(), values.size()), {values.rows(), values.cols()});
}

std::size_t Tensor::count(std::string_view item_type, std::size_t item_size) const {
  if (type != item_type || bytes.size() % item_size != 0) {
    throw Error("a stored tensor holds {} where {} was expected", type, item_type);
  }
  return bytes.size() / item_size;
}

const Tensor& Archive::tensor(const std::string& name) const {
  if (!tensors.contains(name)) throw Error("the stored state has no tensor '{}'", name);
  return tensors.at(name);
}

const std::string& Archive::text(const std::string& name) const {
  if (!texts.contains(name)) throw Error("the stored state has no text '{}'", name);
  return texts.at(name);
}

std::string Archive::serialise() const {
  Json header;
  Json& metadata = header["__metadata__"];
  metadata[kChecksumKey] = std::string(kChecksumDigits, '0');
  metadata[kFormatKey] = std::to_string(kArchiveFormat);
  for (const auto& [name, value] : texts) metadata[name] = value;
  std::size_t offset = 0;
  for (const auto& [name, value] : tensors) {
    header[name] = {{"dtype", value.type},
                    {"shape", value.shape},
                    {"data_offsets", {offset, offset + value.bytes.size()}}};
    offset += value.bytes.size();
  }
  std::string json = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  json.resize((json.size() + 7) / 8 * 8, ' ');

  const std::uint64_t length = json.size();
  std::string file(reinterpret_cast<const char*>(&length), kLengthBytes);
  file.reserve(kLengthBytes + length + offset);
  file += json;
  for (const auto& [name, value] : tensors) file += value.bytes;
  file.replace(kChecksumAt, kChecksumDigits, checksum(file));
  return file;
}

Archive Archive::parse(std::string_view bytes, std::string_view source) {
  const auto damaged = [&](std::string_view why) {
    return InputError("{}: the file is damaged ({}).", source, why);
  };
  if (bytes.size() < kChecksumAt + kChecksumDigits) throw damaged("it is empty or cut short");
  if (!bytes.substr(kLengthBytes).starts_with(kOpening)) throw damaged("its header is not ours");
  if (bytes.substr(kChecksumAt, kChecksumDigits) != checksum(bytes)) {
    throw damaged("its checksum does not match: it was cut short or changed");
  }
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length > bytes.size() - kLengthBytes) throw damaged("its header runs past its end");
  const std::string_view data = bytes.substr(kLengthBytes + length);

  Archive archive;
  try {
    auto header = nlohmann::json::parse(bytes.substr(kLengthBytes, length));
    header.at("__metadata__").get_to(archive.texts);
    header.erase("__metadata__");
    if (const int format = std::stoi(archive.texts.at(kFormatKey)); format > kArchiveFormat) {
      throw InputError("{}: it has format {}, and this release reads up to {}. Upgrade inlier.",
                       source, format, kArchiveFormat);
    }
    std::size_t unused = data.size();
    for (const auto& [name, entry] : header.items()) {
      const std::vector<std::int64_t> offsets = sizes_in(entry.at("data_offsets"));
      const auto size = static_cast<std::size_t>(offsets.at(1) - offsets.at(0));
      if (size > unused) throw damaged("its tensors hold more than its data");
      unused -= size;
      Tensor& value = archive.tensors[name];
      entry.at("dtype").get_to(value.type);
      value.shape = sizes_in(entry.at("shape"));
      value.bytes = data.substr(offsets[0], size);
      if (!fills_its_shape(value)) throw damaged("a tensor does not match its shape");
    }
  } catch (const nlohmann::json::exception&) {
    throw damaged("its header is not valid");
  } catch (const std::logic_error&) {
    throw damaged("its header is not valid");
  }
  archive.texts.erase(kChecksumKey);
  archive.texts.erase(kFormatKey);
  return archive;
}

void Archive::save(const std::filesystem::path& path) const { write_file(path, serialise()); }

Archive Archive::load(const std::filesystem::path& path) {
  return parse(read_file(path), path.string());
}

}  // namespace inlier
