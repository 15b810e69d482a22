add_executable(frontend_probe probe.c)
target_link_libraries(frontend_probe PRIVATE ferry_front_end m)
add_executable(frontend_verifier verifier.c)
target_link_libraries(frontend_verifier PRIVATE ferry_compiler)
set_target_properties(frontend_probe frontend_verifier PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME frontend/verifier COMMAND frontend_verifier)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Left out: the front end's tests (no Python 3.10)")
  return()
endif()

add_test(NAME frontend/layers COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/layers.py)
add_test(NAME frontend/limits COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/sizes.py
                                      ${PROJECT_BINARY_DIR} Limits)
if(NOT FERRY_SANITIZE) # it measures memory
  add_test(NAME frontend/growth COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/sizes.py
                                        ${PROJECT_BINARY_DIR} Growth)
endif()

foreach(compiler gcc clang)
  foreach(group agreement layouts headers errors)
    add_test(NAME frontend/${group}/${compiler} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py
                                                        $<TARGET_FILE:frontend_probe> ${compiler} ${group})
    set_tests_properties(frontend/${group}/${compiler} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
endforeach()
