find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_path(FERRY_OPENCL_INCLUDE_DIR CL/cl.h)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/runtime/(cluster|check/linked)/")
if(NOT FERRY_OPENCL_INCLUDE_DIR)
  message(STATUS "Ferry: OpenCL's headers are missing, so the opencl back end is left out")
  list(FILTER sources EXCLUDE REGEX "/backends/opencl/")
endif()

# The whole runtime, internals included, for the library, the tool and the tests. Drivers are loaded with dlopen.
add_library(ferry_objects OBJECT ${sources})
set_target_properties(ferry_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(ferry_objects PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ferry_objects PUBLIC OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS} m)
if(FERRY_OPENCL_INCLUDE_DIR)
  target_compile_definitions(ferry_objects PUBLIC FERRY_HAVE_OPENCL)
  target_include_directories(ferry_objects SYSTEM PUBLIC ${FERRY_OPENCL_INCLUDE_DIR})
endif()

# clang-tidy has no omp.h of its own, so the compile commands name a folder with only the compiler's.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=include/omp.h
                OUTPUT_VARIABLE omp_header OUTPUT_STRIP_TRAILING_WHITESPACE)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/openmp)
file(CREATE_LINK ${omp_header} ${CMAKE_CURRENT_BINARY_DIR}/openmp/omp.h SYMBOLIC)
target_compile_options(ferry_objects PUBLIC -idirafter${CMAKE_CURRENT_BINARY_DIR}/openmp)

# The library stays loaded after dlclose, because its threads and exit handler outlive the code that used it.
add_library(ferry SHARED)
target_link_libraries(ferry PRIVATE ferry_objects)
target_link_options(ferry PRIVATE LINKER:-z,nodelete)
set_target_properties(ferry PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS ferry LIBRARY DESTINATION lib)

include(check/linked/CMakeLists.txt OPTIONAL)
add_subdirectory(cluster)
