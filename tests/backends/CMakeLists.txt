find_package(Python3 3.10 COMPONENTS Interpreter)
# Registers backends/SCRIPT/NAME for each name after the label.
function(add_script_tests script label)
  foreach(name IN LISTS ARGN)
    add_test(NAME backends/${script}/${name}
             COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${script}.py ${PROJECT_BINARY_DIR} ${name})
    set_tests_properties(backends/${script}/${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endfunction()
if(Python3_FOUND)
  add_script_tests(scenarios cuda hints stacks full_heap many_kernels stack_pointer)
  add_script_tests(scenarios opencl no_doubles large_blocks opencl_variants opencl_for_gpus)
  add_script_tests(hardware cuda cublas offload_arch memcheck racecheck synccheck)
endif()

find_library(FERRY_CMOCKA cmocka)
if(NOT FERRY_CMOCKA)
  foreach(backend host sim opencl cuda)
    add_test(NAME backends/suite/${backend} COMMAND sh -c "echo 'skipped: it cannot be built without cmocka'; exit 77")
    set_tests_properties(backends/suite/${backend} PROPERTIES LABELS ${backend} SKIP_RETURN_CODE 77)
  endforeach()
  return()
endif()
include(../standin/needs.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(standin LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/standin STANDIN_STRICT=1)
add_custom_target(backend_tests)

function(add_backend_program name)
  add_executable(backends_${name} ${name}.c fixture.c ${ARGN})
  target_link_libraries(backends_${name} PRIVATE ferry_objects ${FERRY_CMOCKA})
  add_dependencies(backend_tests backends_${name})
endfunction()

# add_backend_test(NAME PROGRAM [ON back-end] [WITH variable=value...] [SAYS regex])
function(add_backend_test name program)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "ON;SAYS" WITH)
  add_test(NAME backends/${name} COMMAND backends_${program} ${test_ON})
  set_tests_properties(backends/${name} PROPERTIES ENVIRONMENT "${test_WITH}" LABELS "${test_ON}"
                       SKIP_RETURN_CODE 77 TIMEOUT 300)
  if(test_SAYS)
    set_tests_properties(backends/${name} PROPERTIES PASS_REGULAR_EXPRESSION "${test_SAYS}")
  endif()
endfunction()

foreach(program suite sharing programs cache crash describe cuda_rules staging)
  add_backend_program(${program})
endforeach()

add_backend_test(cache cache)
add_backend_test(crash crash ON sim)
foreach(backend host sim opencl cuda)
  add_backend_test(suite/${backend} suite ON ${backend})
  add_backend_test(sharing/${backend} sharing ON ${backend})
endforeach()
add_backend_test(programs/opencl programs ON opencl)
add_backend_test(programs/cuda programs ON cuda)

# A library of the driver's name that has none of its functions.
add_library(hollow_driver SHARED hollow_driver.c)
set_target_properties(hollow_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/hollow)
add_dependencies(backend_tests hollow_driver)
add_backend_test(message/hollow-driver describe ON cuda WITH LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/hollow
                 SAYS "unavailable: no usable NVIDIA driver: libcuda.so.1 has no function cuInit")

if(FERRY_REAL_NVRTC)
  add_backend_test(suite/cuda-standin suite ON cuda WITH ${standin})
  add_backend_test(sharing/cuda-standin sharing ON cuda WITH ${standin} STANDIN_DEVICES=2)
  add_backend_test(sharing/cuda-standin-no-peers sharing ON cuda WITH ${standin} STANDIN_DEVICES=2 STANDIN_PEER_ACCESS=0
                   SAYS "skipped: cannot reach the other GPU.*PASSED  . 2 test")
  add_backend_test(programs/cuda-standin programs ON cuda WITH ${standin})
  add_backend_test(programs/cuda-standin-ptx programs ON cuda WITH ${standin} STANDIN_ARCHITECTURE=120)
  add_backend_test(cuda-rules cuda_rules ON cuda WITH ${standin} STANDIN_DEVICES=2)
  add_backend_test(cuda-staging staging ON cuda WITH ${standin})
  add_backend_test(message/standin describe ON cuda WITH ${standin} SAYS "usable: CUDA stand-in")
  add_backend_test(message/broken-driver describe ON cuda WITH ${standin} STANDIN_INIT_RESULT=803
                   SAYS "unavailable: cannot start the NVIDIA driver: .*CUDA_ERROR_SYSTEM_DRIVER_MISMATCH")
  add_backend_test(message/no-gpu describe ON cuda WITH ${standin} STANDIN_DEVICES=0
                   SAYS "absent: .*CUDA_ERROR_NO_DEVICE")
  add_backend_test(message/old-driver describe ON cuda WITH ${standin} STANDIN_DRIVER_VERSION=10020
                   SAYS "unavailable: the NVIDIA driver is for CUDA 10.2")
  add_backend_test(message/old-gpu describe ON cuda WITH ${standin} STANDIN_ARCHITECTURE=30
                   SAYS "unavailable: NVRTC .* no longer compiles for compute capability 3.0")
  # The NVRTC of CUDA 13, if it is installed, has dropped this GPU.
  add_backend_test(message/older-nvrtc describe ON cuda WITH ${standin} STANDIN_DRIVER_VERSION=13000
                   STANDIN_ARCHITECTURE=70 SAYS "usable: .*CUDA 13.0, NVRTC 12")
  # For a driver of CUDA 11, the stand-in's NVRTC is too new.
  add_backend_test(message/missing-nvrtc describe ON cuda WITH ${standin} STANDIN_DRIVER_VERSION=11020
                   SAYS "unavailable: NVRTC is missing.*CUDA_HOME")
  set_tests_properties(backends/message/missing-nvrtc PROPERTIES SKIP_REGULAR_EXPRESSION "usable: .*NVRTC 11")
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/toolkit/lib64)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/standin/libnvrtc.so.12
       ${CMAKE_CURRENT_BINARY_DIR}/toolkit/lib64/libnvrtc.so.11.2 SYMBOLIC)
  add_backend_test(message/cuda-home describe ON cuda
                   WITH ${standin} STANDIN_DRIVER_VERSION=11020 CUDA_HOME=${CMAKE_CURRENT_BINARY_DIR}/toolkit
                   SAYS "usable: CUDA stand-in")
endif()

if(FERRY_OPENCL_INCLUDE_DIR AND FERRY_REAL_OPENCL)
  add_backend_program(svm_rules)
  add_backend_test(suite/opencl-layer suite ON opencl WITH ${standin})
  add_backend_test(suite/opencl-modest suite ON opencl WITH ${standin} STANDIN_OPENCL_MODEST=1)
  add_backend_test(sharing/opencl-layer sharing ON opencl WITH ${standin})
  add_backend_test(message/no-atomics describe ON opencl WITH ${standin} STANDIN_NO_EXTENSIONS=1
                   SAYS "unavailable: .*lacks 64-bit atomics")
  set_tests_properties(backends/message/no-atomics PROPERTIES SKIP_REGULAR_EXPRESSION "no OpenCL driver|find no device")
  add_backend_test(svm-rules svm_rules ON opencl WITH ${standin})
endif()

find_path(FERRY_CUDA_INCLUDE_DIR nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
add_backend_program(cuda_headers cuda_layout.c)
add_backend_test(cuda-headers cuda_headers)
if(FERRY_CUDA_INCLUDE_DIR)
  target_include_directories(backends_cuda_headers SYSTEM PRIVATE ${FERRY_CUDA_INCLUDE_DIR})
endif()
