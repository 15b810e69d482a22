find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()
foreach(group Faults Sizes)
  add_test(NAME faults/${group} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR}
                                        ${group})
  set_tests_properties(faults/${group} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
