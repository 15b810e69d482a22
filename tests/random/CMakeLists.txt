find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()

# Odd seeds are OpenACC and even ones OpenMP. For more: tests/random/run.py BUILD --seed 100 --count 50
foreach(seed RANGE 1 4)
  add_test(NAME random/${seed}/build
           COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR} --seed ${seed} --build)
  set_tests_properties(random/${seed}/build PROPERTIES FIXTURES_SETUP random/${seed} TIMEOUT 300)
  foreach(device host sim opencl cuda)
    add_test(NAME random/${seed}/${device}
             COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR}
                     --seed ${seed} --run ${device})
    set_tests_properties(random/${seed}/${device} PROPERTIES
                         FIXTURES_REQUIRED random/${seed} LABELS ${device} SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endforeach()

# One test for each seed of a generator. The remaining arguments are for run.py.
function(add_generator_tests generator seeds label)
  foreach(seed RANGE 1 ${seeds})
    add_test(NAME random/${generator}/${seed}
             COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR}
                     --seed ${seed} --${generator} ${ARGN})
    set_tests_properties(random/${generator}/${seed} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endfunction()

add_generator_tests(lanes 6 host)
add_generator_tests(hazards 3 sim --build --run host sim)
add_generator_tests(mappings 4 sim --build --run sim,sim)
add_generator_tests(spellings 3 sim --build --run host sim)
add_generator_tests(tiles 2 cuda --build --run cuda opencl-gpu)
