#pragma once

#include <optional>
#include <span>
#include <string>

#include "source.hpp"

// Time zones, from the tz database.
namespace inlier::data {

/// Throws InputError unless `zone` is a name such as Europe/Berlin, or an offset such as +08:00.
void require_zone(const std::string& zone);

/// Turns the times that name a zone, such as JST, into UTC. A name with several meanings has the
/// one that it has in `zone`. Otherwise it is returned: the times then keep their spacing, but
/// cannot be compared with others. With a `zone` that does not know it, the times stay local.
std::string apply_zone_names(Column& times, const std::optional<std::string>& zone);

/// Turns the local times of one series, oldest first, into UTC.
void apply_zone(std::span<double> times, const std::string& zone);

/// Turns UTC into local times.
void to_local(std::span<double> times, const std::string& zone);

}  // namespace inlier::data
