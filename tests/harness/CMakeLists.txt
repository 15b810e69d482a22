find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Left out: the program, compile and random tests (no Python 3.10)")
  return()
endif()

set(tests ${PROJECT_SOURCE_DIR}/tests)
set(run_program ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/program.py ${PROJECT_BINARY_DIR})

# Registers NAME/build, which compiles the source once, and NAME/DEVICE for each device after it. OpenCL runs in both
# of its forms.
function(add_program_tests name source)
  if(opencl IN_LIST ARGN)
    list(APPEND ARGN opencl-gpu)
  endif()
  add_test(NAME ${name}/build COMMAND ${run_program} ${source} --build)
  set_tests_properties(${name}/build PROPERTIES FIXTURES_SETUP ${name} TIMEOUT 300)
  foreach(device IN LISTS ARGN)
    string(REGEX MATCH "^[a-z]+" kind ${device})
    add_test(NAME ${name}/${device} COMMAND ${run_program} ${source} --run ${device})
    set_tests_properties(${name}/${device} PROPERTIES
                         FIXTURES_REQUIRED ${name} LABELS ${kind} SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endfunction()

set(all_devices host sim opencl cuda)
file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${tests} ${tests}/programs/*.c ${tests}/programs/*.cu)
list(FILTER programs EXCLUDE REGEX "/support/")
foreach(program IN LISTS programs)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tests}/${program})
  file(STRINGS ${tests}/${program} header REGEX "^// devices: ")
  set(devices ${all_devices})
  if(header)
    string(REPLACE "// devices: " "" devices "${header}")
    separate_arguments(devices)
  endif()
  string(REGEX REPLACE "\\.cu?$" "" name ${program})
  add_program_tests(${name} ${tests}/${program} ${devices})
endforeach()
add_program_tests(examples/himeno ${PROJECT_SOURCE_DIR}/examples/himeno.c ${all_devices})

file(GLOB sources CONFIGURE_DEPENDS ${tests}/compile/*.c ${tests}/compile/*.cu)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME compile/${name}
           COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/compile.py ${PROJECT_BINARY_DIR} ${source})
endforeach()

# Ferry writes vector code itself, and gcc and clang read it differently.
find_program(FERRY_CLANG NAMES clang-19 clang)
if(FERRY_CLANG)
  foreach(name fast_math lane_hazards lane_memory shapes vector_math)
    add_test(NAME programs/schedule/${name}/clang COMMAND ${run_program} ${tests}/programs/schedule/${name}.c
             --build --run host)
    set_tests_properties(programs/schedule/${name}/clang PROPERTIES ENVIRONMENT FERRY_CC=${FERRY_CLANG})
  endforeach()
endif()
