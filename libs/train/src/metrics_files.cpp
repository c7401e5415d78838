#include "inlier/train/metrics_files.hpp"

#include <crc32c/crc32c.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <tuple>

#include "inlier/core/error.hpp"
#include "inlier/core/files.hpp"

namespace inlier {
namespace {

struct Point {
  std::int64_t step;
  int repeat;  // How many points of its curve came just before it at the same step.
  std::size_t curve;
  double value;
};

std::vector<Point> points_by_step(const Metrics& metrics) {
  std::vector<Point> points;
  for (std::size_t index = 0; index < metrics.curves().size(); ++index) {
    const Curve& curve = metrics.curves()[index];
    for (std::size_t at = 0; at < curve.steps.size(); ++at) {
      const bool repeated = at > 0 && curve.steps[at] == curve.steps[at - 1];
      points.push_back(
          {curve.steps[at], repeated ? points.back().repeat + 1 : 0, index, curve.values[at]});
    }
  }
  std::ranges::stable_sort(points, {},
                           [](const Point& point) { return std::tuple(point.step, point.repeat); });
  return points;
}

std::string csv_cell(std::string_view text) {
  // A spreadsheet would run these as a formula.
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of(",\"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

template <class T>
std::string little_endian(T value) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

// Protocol-buffer keys, from TensorBoard's event.proto and summary.proto.
constexpr char kEventStep = 0x10;
constexpr char kEventFileVersion = 0x1a;
constexpr char kEventSummary = 0x2a;
constexpr char kSummaryValue = 0x0a;
constexpr char kValueTag = 0x0a;
constexpr char kValueNumber = 0x15;

std::string field(char key, const std::string& bytes) { return key + varint(bytes.size()) + bytes; }

std::string with_checksum(const std::string& bytes) {
  return bytes + little_endian(std::rotr(crc32c::Crc32c(bytes), 15) + 0xA282EAD8U);
}

std::string record(const std::string& event) {
  return with_checksum(little_endian<std::uint64_t>(event.size())) + with_checksum(event);
}

// TensorBoard keeps the file open, and would never see one renamed over it. An append that is cut
// short still leaves a start of `bytes`, which the next one completes.
bool extend(const std::filesystem::path& path, std::string_view bytes) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  const std::string old = read_file(path);
  if (!bytes.starts_with(old)) return false;
  std::ofstream file(path, std::ios::binary | std::ios::app);
  return (file << bytes.substr(old.size()) << std::flush).good();
}

}  // namespace

void write_metrics_csv(const Metrics& metrics, const std::filesystem::path& path) {
  std::string text = "step";
  for (const Curve& curve : metrics.curves()) text += ',' + csv_cell(curve.tag);
  text += '\n';
  const std::vector<Point> points = points_by_step(metrics);
  for (auto point = points.begin(); point != points.end();) {
    const Point first = *point;
    text += std::to_string(first.step);
    for (std::size_t curve = 0; curve < metrics.curves().size(); ++curve) {
      text += ',';
      if (point != points.end() && point->step == first.step && point->repeat == first.repeat &&
          point->curve == curve) {
        text += fmt::to_string((point++)->value);
      }
    }
    text += '\n';
  }
  write_file(path, text);
}

void write_tensorboard(const Metrics& metrics, const std::filesystem::path& folder) {
  std::string bytes = record(field(kEventFileVersion, "brain.Event:2"));
  for (const Point& point : points_by_step(metrics)) {
    const std::string value = field(kValueTag, metrics.curves()[point.curve].tag) + kValueNumber +
                              little_endian(static_cast<float>(point.value));
    bytes +=
        record(kEventStep + varint(point.step) + field(kEventSummary, field(kSummaryValue, value)));
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Error("{}: cannot make the folder: {}.", folder.string(), error.message());
  const std::filesystem::path path = folder / "events.out.tfevents.0.inlier";
  if (!extend(path, bytes)) write_file(path, bytes);
}

}  // namespace inlier
