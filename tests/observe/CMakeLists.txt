find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Left out: the tests of the checker, the profile and the tutorial (no Python 3.10)")
  return()
endif()

function(add_observe_tests script)
  foreach(case IN LISTS ARGN)
    add_test(NAME observe/${script}/${case}
             COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}.py ${PROJECT_BINARY_DIR} ${case})
    set_tests_properties(observe/${script}/${case} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                         ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/harness)
  endforeach()
endfunction()

add_observe_tests(checker directives clauses library lookups unoptimised clang cuda ranks programs examples)
add_observe_tests(fixes openacc openmp offload cuda advice)
add_observe_tests(profiler report dialects fallback queues shares names memory callers nvtx ranks)
add_observe_tests(tutorial node cluster)
set_tests_properties(observe/profiler/fallback PROPERTIES LABELS cuda)
