# The Fortran modules, expanded from their templates and compiled by the user's compiler.

include(CheckLanguage)
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
  message(FATAL_ERROR "No Fortran compiler was found. Name one with FC, or pass -DDEVMATH_FORTRAN=OFF.")
endif()
enable_language(Fortran)

string(TOLOWER "${DEVMATH_REAL_KIND}" real_kind)
if(real_kind MATCHES "^(f32|4|32|sp|real32|single)$")
  set(real_kind f32)
elseif(real_kind MATCHES "^(f64|8|64|dp|real64|double)$")
  set(real_kind f64)
else()
  message(FATAL_ERROR "DEVMATH_REAL_KIND is '${DEVMATH_REAL_KIND}', but must be f32 or f64.")
endif()
set(mpi OFF)
if(DEVMATH_MPI)
  set(mpi ON)
  find_package(MPI REQUIRED COMPONENTS Fortran)
  if(NOT MPI_Fortran_HAVE_F08_MODULE)
    message(FATAL_ERROR "This MPI has no mpi_f08 module for ${CMAKE_Fortran_COMPILER}.")
  endif()
endif()

file(GLOB_RECURSE templates CONFIGURE_DEPENDS fortran/*.f90.in)
if(NOT DEVMATH_NEKO)
  list(FILTER templates EXCLUDE REGEX "/compat/device[^/]*$")
endif()
if(NOT DEVMATH_FUNDAL)
  list(FILTER templates EXCLUDE REGEX "/compat/fundal[^/]*$")
endif()
file(GLOB declarations CONFIGURE_DEPENDS c/src/*.rs)
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/expanded")
foreach(template IN LISTS templates)
  get_filename_component(name "${template}" NAME_WLE)
  set(source "${CMAKE_BINARY_DIR}/expanded/${name}")
  add_custom_command(OUTPUT "${source}"
    COMMAND "${generator}" "${workspace}" "${template}" "${source}" "mpi=${mpi}" "real_kind=${real_kind}"
    DEPENDS "${template}" "${generator}" "${workspace}/src/routines/table.txt" ${declarations} VERBATIM)
  list(APPEND sources "${source}")
endforeach()

set(module_folder "${CMAKE_INSTALL_INCLUDEDIR}/devmath")
add_library(devmath_fortran ${sources})
add_dependencies(devmath_fortran devmath_cargo)
set_target_properties(devmath_fortran PROPERTIES
  EXPORT_NAME fortran
  SOVERSION 1
  POSITION_INDEPENDENT_CODE ON
  Fortran_MODULE_DIRECTORY "${CMAKE_BINARY_DIR}/modules"
  INSTALL_RPATH "$ORIGIN"
  INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(devmath_fortran INTERFACE "$<INSTALL_INTERFACE:${module_folder}>")
target_link_libraries(devmath_fortran PUBLIC $<IF:$<BOOL:${BUILD_SHARED_LIBS}>,devmath::devmath,devmath::static>)
if(DEVMATH_MPI)
  target_link_libraries(devmath_fortran PUBLIC MPI::MPI_Fortran)
endif()
# Threads may call any procedure at once, which gfortran assumes only when told.
target_compile_options(devmath_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-frecursive>)
if(CMAKE_Fortran_COMPILER_ID STREQUAL LLVMFlang AND CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 20)
  target_compile_options(devmath_fortran PRIVATE "SHELL:-mmlir -allow-assumed-rank")
endif()

install(TARGETS devmath_fortran EXPORT devmath-fortran)
install(EXPORT devmath-fortran NAMESPACE devmath:: DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/devmath")
install(DIRECTORY "${CMAKE_BINARY_DIR}/modules/" DESTINATION "${module_folder}")
if(DEVMATH_FUNDAL)
  install(FILES fortran/compat/fundal.H DESTINATION "${module_folder}")
endif()
