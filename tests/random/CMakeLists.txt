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

foreach(seed RANGE 1 6)
  add_test(NAME random/lanes/${seed}
           COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR} --seed ${seed} --lanes)
  set_tests_properties(random/lanes/${seed} PROPERTIES LABELS host TIMEOUT 300)
endforeach()

foreach(seed RANGE 1 3)
  add_test(NAME random/hazards/${seed}
           COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR}
                   --seed ${seed} --hazards --build --run host sim)
  set_tests_properties(random/hazards/${seed} PROPERTIES LABELS sim TIMEOUT 300)
endforeach()

foreach(seed RANGE 1 4)
  add_test(NAME random/mappings/${seed}
           COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR}
                   --seed ${seed} --mappings --build --run sim,sim)
  set_tests_properties(random/mappings/${seed} PROPERTIES LABELS sim TIMEOUT 300)
endforeach()

foreach(seed RANGE 1 3)
  add_test(NAME random/spellings/${seed}
           COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR}
                   --seed ${seed} --spellings --build --run host sim)
  set_tests_properties(random/spellings/${seed} PROPERTIES LABELS sim TIMEOUT 300)
endforeach()
