#include "limits.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "inlier/core/error.hpp"

namespace inlier::data {
namespace {

// The least of the machine's memory, the process's limits and its container's.
double usable_bytes() {
  double bytes =
      static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (::getrlimit(resource, &limit) == 0) {
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
    }
  }
  double container = 0;
  if (std::ifstream("/sys/fs/cgroup/memory.max") >> container) bytes = std::min(bytes, container);
  return bytes;
}

}  // namespace

void require_within(std::string_view place, std::int64_t found, std::string_view things,
                    std::int64_t limit) {
  if (found <= limit) return;
  throw InputError("{}: {} {} is past the limit of {}. Use a part of the data.", place, found,
                   things, limit);
}

void require_room(std::string_view place, std::int64_t rows, std::int64_t columns) {
  require_within(place, rows, "rows", kMostRows);
  // Each value is held as a Sample and as a float32; each row also has an index and a time step.
  const double needed = static_cast<double>(rows) * (20 * static_cast<double>(columns) + 16);
  if (const double usable = usable_bytes(); needed > usable) {
    throw InputError(
        "{}: about {} rows of {} columns need {:.1f} GB of memory, past the limit of {:.1f} GB "
        "here. Use fewer rows or columns.",
        place, rows, columns, needed / 1e9, usable / 1e9);
  }
}

}  // namespace inlier::data
