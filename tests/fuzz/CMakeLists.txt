# Built by the fuzz preset alone, because libFuzzer comes with clang.
if(INLIER_FUZZ)
  inlier_program(logs_fuzz logs_fuzz.cpp inlier::data)
  target_link_options(logs_fuzz PRIVATE -fsanitize=fuzzer)
endif()
