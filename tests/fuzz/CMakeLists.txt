# Built by the sanitise preset alone, because libFuzzer comes with clang.
if(INLIER_FUZZ)
  inlier_program(logs_fuzz logs_fuzz.cpp inlier::data libzip::zip)
  inlier_program(config_fuzz config_fuzz.cpp inlier::data inlier::envs)
  inlier_program(archive_fuzz archive_fuzz.cpp inlier::core Crc32c::crc32c)
  foreach(program logs_fuzz config_fuzz archive_fuzz)
    target_compile_options(${program} PRIVATE -fsanitize=fuzzer)
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  endforeach()
  # Only the libraries that parse are traced, because tracing slows their tests.
  foreach(library inlier_core inlier_data inlier_task inlier_envs)
    target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()
