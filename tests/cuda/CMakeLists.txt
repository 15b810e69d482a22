find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()

foreach(check random grids nvcc)
  add_test(NAME cuda/${check}
           COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR} ${check})
  set_tests_properties(cuda/${check} PROPERTIES LABELS cuda SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
