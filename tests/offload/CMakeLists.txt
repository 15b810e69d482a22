find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Left out: the tests of offload's messages and settings (no Python 3.10)")
  return()
endif()

add_test(NAME offload/messages COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR})
set_tests_properties(offload/messages PROPERTIES TIMEOUT 300)
