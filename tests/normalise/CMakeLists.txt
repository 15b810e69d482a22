add_executable(normalise_growth growth.c)
target_link_libraries(normalise_growth PRIVATE ferry_compiler)
set_target_properties(normalise_growth PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME normalise/growth COMMAND normalise_growth)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()

set(python ${Python3_EXECUTABLE} -B)
add_test(NAME normalise/passes COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/passes.py ${PROJECT_BINARY_DIR})
foreach(directives Parallel Kernels Spread OpenMP)
  add_test(NAME normalise/spellings/${directives}
           COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/spellings.py ${PROJECT_BINARY_DIR} ${directives})
  set_tests_properties(normalise/spellings/${directives} PROPERTIES LABELS sim TIMEOUT 600)
endforeach()
