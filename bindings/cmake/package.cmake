# The files by which other builds find the libraries. None names the prefix, so it can be chosen at install time.

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/devmath")
configure_package_config_file(cmake/devmath-config.cmake.in devmath-config.cmake
  INSTALL_DESTINATION "${package_folder}" PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(devmath-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${CMAKE_BINARY_DIR}/devmath-config.cmake" "${CMAKE_BINARY_DIR}/devmath-config-version.cmake"
  DESTINATION "${package_folder}")

file(RELATIVE_PATH includes_from_libraries "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN system_libraries " " private_libraries)
set(descriptions devmath)
if(DEVMATH_FORTRAN)
  list(APPEND descriptions devmath-fortran)
endif()
if(DEVMATH_SUNDIALS)
  list(APPEND descriptions devmath-sundials)
endif()
foreach(name IN LISTS descriptions)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES "${CMAKE_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()
