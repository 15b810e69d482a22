# find_package(Ferry) gives Ferry::ferry, the runtime with ferry.h, and Ferry::ferrycc, the compiler.
get_filename_component(ferry_prefix ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
if(NOT TARGET Ferry::ferry)
  add_library(Ferry::ferry SHARED IMPORTED)
  set_target_properties(Ferry::ferry PROPERTIES IMPORTED_LOCATION ${ferry_prefix}/lib/libferry.so
                                                INTERFACE_INCLUDE_DIRECTORIES ${ferry_prefix}/include)
  add_executable(Ferry::ferrycc IMPORTED)
  set_target_properties(Ferry::ferrycc PROPERTIES IMPORTED_LOCATION ${ferry_prefix}/bin/ferrycc)
endif()
unset(ferry_prefix)
