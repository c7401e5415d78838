# What `cmake --install` writes, in two install components: `program` and `development`.
# Each library is exported alone, so that find_package loads only what its user asks for.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(inlier_package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/inlier)

function(inlier_install_program name)
  if(NOT INLIER_INSTALL)
    return()
  endif()
  # It then finds its shared libraries where the build did, with no environment variable.
  set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${name} COMPONENT program)
endfunction()

function(inlier_install_library name)
  if(NOT INLIER_INSTALL)
    return()
  endif()
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
  set_target_properties(inlier_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS inlier_${name} EXPORT ${name}-targets
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/ TYPE INCLUDE)
  install(EXPORT ${name}-targets NAMESPACE inlier:: DESTINATION ${inlier_package_folder})

  get_target_property(needs inlier_${name} INLIER_NEEDS)
  get_target_property(packages inlier_${name} INLIER_PACKAGES)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/component.cmake.in ${name}.cmake @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.cmake
          DESTINATION ${inlier_package_folder}/components)
endfunction()

if(INLIER_INSTALL)
  write_basic_package_version_file(inlier-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(FILES cmake/inlier-config.cmake ${PROJECT_BINARY_DIR}/inlier-config-version.cmake
          DESTINATION ${inlier_package_folder} COMPONENT development)
  install(FILES LICENSE TYPE DOC COMPONENT program)
endif()
