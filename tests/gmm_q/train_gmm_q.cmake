# The example learns from nothing, and writes a policy. Doing nothing returns under 0, of 70.
file(REMOVE_RECURSE trained)
execute_process(COMMAND ${PROGRAM} --out trained OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
if(NOT output MATCHES "return +[56][0-9]\\." OR NOT EXISTS trained/policy.pt)
  message(FATAL_ERROR "it did not learn, or wrote no policy:\n${output}")
endif()
