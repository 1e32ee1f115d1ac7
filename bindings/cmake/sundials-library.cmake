# The N_Vector, compiled against the user's SUNDIALS, whose version, precision and index size it takes.

find_path(SUNDIALS_INCLUDE_DIR sundials/sundials_nvector.h HINTS "${SUNDIALS_ROOT}" ENV SUNDIALS_ROOT PATH_SUFFIXES include)
if(NOT SUNDIALS_INCLUDE_DIR)
  message(FATAL_ERROR "SUNDIALS was not found. Give its prefix with -DSUNDIALS_ROOT=PREFIX.")
endif()
file(READ "${SUNDIALS_INCLUDE_DIR}/sundials/sundials_config.h" sundials_config)
if(NOT sundials_config MATCHES "\n#define SUNDIALS_VERSION_MAJOR ([67])\n")
  message(FATAL_ERROR "The SUNDIALS in ${SUNDIALS_INCLUDE_DIR} is not of version 6 or 7.")
endif()
# Before version 7, each of its libraries has the generic vector.
set(generic sundials_generic sundials_nvecserial)
if(CMAKE_MATCH_1 EQUAL 7)
  set(generic sundials_core)
endif()
find_library(SUNDIALS_LIBRARY NAMES ${generic} NAMES_PER_DIR HINTS "${SUNDIALS_INCLUDE_DIR}/.." PATH_SUFFIXES lib lib64 REQUIRED)
get_filename_component(sundials_folder "${SUNDIALS_LIBRARY}" DIRECTORY)

add_library(devmath_sundials sundials/vector.c sundials/operations.c sundials/forms.c)
add_dependencies(devmath_sundials devmath_cargo)
set_target_properties(devmath_sundials PROPERTIES
  EXPORT_NAME sundials
  SOVERSION 0
  C_STANDARD 11
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON
  INSTALL_RPATH "$ORIGIN"
  INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(devmath_sundials PRIVATE c/include PUBLIC "${SUNDIALS_INCLUDE_DIR}")
target_link_libraries(devmath_sundials PUBLIC
  $<IF:$<BOOL:${BUILD_SHARED_LIBS}>,devmath::devmath,devmath::static> "${SUNDIALS_LIBRARY}" m)
# Version 7's headers include MPI's if it was built with MPI.
if(generic STREQUAL sundials_core AND sundials_config MATCHES "\n#define SUNDIALS_MPI_ENABLED 1")
  find_package(MPI REQUIRED COMPONENTS C)
  target_include_directories(devmath_sundials PUBLIC ${MPI_C_INCLUDE_DIRS})
endif()

install(TARGETS devmath_sundials EXPORT devmath-sundials)
install(EXPORT devmath-sundials NAMESPACE devmath:: DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/devmath")
install(FILES sundials/nvector_devmath.h TYPE INCLUDE)
