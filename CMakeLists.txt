cmake_minimum_required(VERSION 3.18)
project(Ferry VERSION 0.1.0 LANGUAGES C)

option(FERRY_WERROR "Treat compiler warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The build tree has the shape of an install prefix, so both are found the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_definitions(_GNU_SOURCE FERRY_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${FERRY_WERROR}>:-Werror>)

file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include include/*.h)
foreach(header IN LISTS public_headers)
  configure_file(include/${header} include/ferry-c/${header} COPYONLY)
endforeach()
# Only ferrycc may see Ferry's omp.h and cuda_runtime.h, but any compiler may include ferry.h.
install(DIRECTORY include/ DESTINATION include/ferry-c)
install(FILES include/ferry.h DESTINATION include)

add_subdirectory(src/compiler)
add_subdirectory(src/runtime)
add_subdirectory(src/tool)
add_subdirectory(packaging)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
