find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)

# The C front end stands alone, so that its tests need nothing else.
file(GLOB front_end_sources CONFIGURE_DEPENDS c/*.c support/*.c)
add_library(ferry_front_end STATIC ${front_end_sources})
target_include_directories(ferry_front_end PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(ferry_front_end SYSTEM PUBLIC ${UTHASH_INCLUDE_DIR})

file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM compiler_sources ${front_end_sources} ${CMAKE_CURRENT_SOURCE_DIR}/driver/main.c)

# Text that the compiler copies into its output: abi.h becomes `const char embedded_abi_h[]`.
file(GLOB preludes CONFIGURE_DEPENDS */prelude/* dialects/*/prelude/* ${PROJECT_SOURCE_DIR}/include/ferry/*.h)
foreach(path IN LISTS preludes)
  get_filename_component(name ${path} NAME)
  string(MAKE_C_IDENTIFIER embedded_${name} symbol)
  add_custom_command(
    OUTPUT ${symbol}.c
    COMMAND ${CMAKE_COMMAND} -DINPUT=${path} -DOUTPUT=${symbol}.c -DSYMBOL=${symbol} -P
            ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS ${path} embed.cmake
    VERBATIM)
  list(APPEND compiler_sources ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
endforeach()

add_library(ferry_compiler STATIC ${compiler_sources})
target_link_libraries(ferry_compiler PUBLIC ferry_front_end m)

set_property(SOURCE driver/cplusplus.c PROPERTY COMPILE_DEFINITIONS FERRY_CLANGXX="${clang}"
                                                FERRY_CLANG_OPENMP="${FERRY_CLANG_OPENMP}")

include(dialects/cuda/headers.cmake)

add_executable(ferrycc driver/main.c)
target_link_libraries(ferrycc PRIVATE ferry_compiler)
install(TARGETS ferrycc DESTINATION bin)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK ferrycc ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ferryc++ SYMBOLIC)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ferryc++ DESTINATION bin)
# The name by which makefiles for XcalableMP know their compiler.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK ferrycc ${PROJECT_BINARY_DIR}/bin/xmpcc SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/bin/xmpcc DESTINATION bin)
