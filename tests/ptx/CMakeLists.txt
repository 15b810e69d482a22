find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()

foreach(name check finished peers schedules executor/instructions executor/kernels)
  add_test(NAME ptx/${name} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py ${PROJECT_BINARY_DIR})
  set_tests_properties(ptx/${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
