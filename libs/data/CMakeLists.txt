inlier_library(data
  PUBLIC inlier::core inlier::loops
  PRIVATE Arrow::arrow_shared Parquet::parquet_shared HighFive::HighFive Iconv::Iconv libzip::zip
          pugixml::pugixml muparser::muparser hwy::hwy_contrib)
