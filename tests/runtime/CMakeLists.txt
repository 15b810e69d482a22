# These drive the runtime as generated code would, with kernels written by hand.
add_library(runtime_test_support STATIC support.c)
target_link_libraries(runtime_test_support PUBLIC ferry_objects)

file(GLOB sources CONFIGURE_DEPENDS *_test.c)
foreach(source IN LISTS sources)
  get_filename_component(stem ${source} NAME_WE)
  string(REGEX REPLACE "_test$" "" topic ${stem})
  add_executable(runtime_${stem} ${source})
  set_target_properties(runtime_${stem} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(runtime_${stem} PRIVATE runtime_test_support ferry_objects)
  add_test(NAME runtime/${topic} COMMAND runtime_${stem})
  set_tests_properties(runtime/${topic} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120
                       ENVIRONMENT FERRY_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache)
endforeach()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME runtime/tool
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tool_test.py $<TARGET_FILE:ferry_tool>)
