# The clang plugin, through which ferrycc reads C++. It loads only in the version of clang that it was built for.
# clang itself builds it, so none of the project's flags apply: a plugin cannot bring the sanitizers' runtimes.
set(plugin ${PROJECT_BINARY_DIR}/lib/ferry/clang_plugin.so)
add_custom_command(
  OUTPUT ${plugin}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/lib/ferry
  COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${FERRY_CLANGXX} -c -std=c++17 -fPIC -fno-exceptions -DNDEBUG -Wall -Wextra -Wshadow
          $<IF:$<BOOL:${FERRY_WERROR}>,-Werror,-Wno-error> -isystem ${FERRY_CLANG_HEADERS}
          ${CMAKE_CURRENT_SOURCE_DIR}/serialise.cpp -o serialise.o
  COMMAND ${FERRY_CLANGXX} -shared -Wl,-Bsymbolic-functions serialise.o -o ${plugin}
  DEPENDS serialise.cpp
  VERBATIM)
add_custom_target(ferry_clang_plugin ALL DEPENDS ${plugin})
add_dependencies(ferrycc ferry_clang_plugin)
install(FILES ${plugin} DESTINATION lib/ferry)
