# The part of the checker that is linked into each checked program, so that its calls are direct.
file(GLOB linked_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_library(ferry_check STATIC ${linked_sources})
set_target_properties(ferry_check PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
                                             ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_include_directories(ferry_check PRIVATE ${PROJECT_SOURCE_DIR}/src/runtime ${PROJECT_SOURCE_DIR}/include)
target_compile_options(ferry_check PRIVATE -O2 -fno-sanitize=all)
# A checked library may be loaded late, so its thread-local variables cannot be in the static block. With descriptors,
# the linker still makes them direct in a program.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(ferry_check PRIVATE -mtls-dialect=gnu2)
endif()
add_dependencies(ferry ferry_check)

# The linker sends the program's calls of each wrapped function to its wrapper. It also takes a shared library's
# calls of MPI for references to the wrappers, though it leaves them as they are.
set(options "-Wl,--allow-shlib-undefined\n")
foreach(source IN LISTS linked_sources)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} wrappers REGEX "^WRAP[A-Z_]*\\(")
  foreach(wrapper IN LISTS wrappers)
    if(wrapper MATCHES "^WRAP[A-Z_]*\\(([A-Za-z0-9_]+)")
      string(APPEND options "-Wl,--wrap=${CMAKE_MATCH_1}\n")
    endif()
  endforeach()
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ferry_check.options CONTENT "${options}")

install(TARGETS ferry_check ARCHIVE DESTINATION lib)
install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ferry_check.options DESTINATION lib)
