inlier_library(export PUBLIC inlier::controller PRIVATE inlier::nn libzip::zip)

# Each template becomes a string literal, so that an installed program needs no file beside it.
file(GLOB templates CONFIGURE_DEPENDS templates/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
foreach(template IN LISTS templates)
  cmake_path(GET template FILENAME name)
  file(READ ${template} text)
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "R\"template(@text@)template\"\n" @ONLY)
endforeach()
target_include_directories(inlier_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
