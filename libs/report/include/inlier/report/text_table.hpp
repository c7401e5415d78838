#pragma once

#include <string>

#include "inlier/report/page.hpp"

namespace inlier::report {

/// A table for a terminal: the first column to the left, and the others to the right.
std::string as_text(const Table& table);

}  // namespace inlier::report
