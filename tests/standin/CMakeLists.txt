# Test-only libraries in BUILD/standin, which LD_LIBRARY_PATH selects. None is installed. See docs/backends.md.
set(folder ${PROJECT_BINARY_DIR}/standin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${folder})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${folder})
include(needs.cmake)
find_package(Threads REQUIRED)
include_directories(${PROJECT_SOURCE_DIR}/src/runtime)
link_libraries(Threads::Threads ${CMAKE_DL_LIBS})
add_custom_target(standin)

function(add_standin_library target name version)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version} C_VISIBILITY_PRESET hidden)
  add_dependencies(standin ${target})
endfunction()

if(FERRY_REAL_NVRTC)
  file(GLOB executor CONFIGURE_DEPENDS executor/*.c)
  add_executable(standin_device ${executor})
  set_target_properties(standin_device PROPERTIES OUTPUT_NAME cuda-device)
  # Its loops over lanes have to be vectorised, and must round as each instruction says. It catches faults itself.
  target_compile_options(standin_device PRIVATE -O3 -march=native -ffp-contract=off -frounding-math -fno-math-errno
                         -fno-trapping-math -fno-strict-aliasing -fno-sanitize=all)
  target_link_options(standin_device PRIVATE -fno-sanitize=all)
  target_link_libraries(standin_device m)

  add_standin_library(standin_cuda cuda 1 cuda_context.c cuda_copy.c cuda_memory.c cuda_module.c cuda_sharing.c
                      cuda_stream.c)
  target_compile_definitions(standin_cuda PRIVATE STANDIN_DEVICE_PROGRAM="$<TARGET_FILE:standin_device>")
  add_dependencies(standin_cuda standin_device)

  add_standin_library(standin_cudart standin_cudart 1 cudart.c)
  target_link_libraries(standin_cudart standin_cuda)

  add_standin_library(standin_nvrtc nvrtc 12 nvrtc.c)
  target_compile_definitions(standin_nvrtc PRIVATE STANDIN_REAL_NVRTC="${FERRY_REAL_NVRTC}")
  add_executable(standin_nvcc nvcc.c)
  set_target_properties(standin_nvcc PROPERTIES OUTPUT_NAME nvcc)
  target_link_libraries(standin_nvcc standin_nvrtc)
  add_dependencies(standin standin_nvcc)
else()
  message(STATUS "Ferry: NVRTC is missing, so the CUDA stand-in is left out")
endif()

if(FERRY_OPENCL_INCLUDE_DIR AND FERRY_REAL_OPENCL)
  add_standin_library(standin_opencl OpenCL 1 opencl_layer.c)
  target_include_directories(standin_opencl SYSTEM PRIVATE ${FERRY_OPENCL_INCLUDE_DIR})
  target_compile_definitions(standin_opencl PRIVATE STANDIN_REAL_OPENCL="${FERRY_REAL_OPENCL}")
endif()
