find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Left out: the driver's tests (no Python 3.10)")
  return()
endif()

foreach(compiler gcc clang)
  foreach(group Plain Pragmas Translated)
    add_test(NAME driver/${group}/${compiler} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py
                                                      $<TARGET_FILE:ferrycc> ${compiler} ${group})
    set_tests_properties(driver/${group}/${compiler} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
endforeach()
