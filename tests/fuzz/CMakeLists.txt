# scripts/fuzz builds the fuzzer. Here, the inputs that it has found are replayed.
add_executable(fuzz_replay replay.c target.c)
target_link_libraries(fuzz_replay PRIVATE ferry_compiler)
set_target_properties(fuzz_replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB inputs CONFIGURE_DEPENDS inputs/*)
add_test(NAME fuzz/replay COMMAND fuzz_replay ${inputs})

if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer target.c)
  target_link_libraries(fuzzer PRIVATE ferry_compiler)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
