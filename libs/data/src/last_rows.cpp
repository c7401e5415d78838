#include "inlier/data/logs.hpp"

namespace inlier {

LastRows read_last_rows(const DataOptions& options, const std::filesystem::path& base_folder,
                        int count) {
  const Dataset data = read_logs(options, base_folder).data;
  const Episode& last = data.episodes.back();
  return {data.rows.bottomRows(std::min<std::int64_t>(count, last.end - last.begin)),
          data.interval};
}

}  // namespace inlier
