inlier_library(train PUBLIC inlier::core PRIVATE Crc32c::crc32c)
