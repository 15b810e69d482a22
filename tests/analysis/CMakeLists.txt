add_executable(analysis_questions questions.c)
target_link_libraries(analysis_questions PRIVATE ferry_compiler)
set_target_properties(analysis_questions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME analysis/questions COMMAND analysis_questions)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT FERRY_SANITIZE) # it measures memory
  add_test(NAME analysis/growth COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/growth.py
                                        ${PROJECT_BINARY_DIR})
endif()
