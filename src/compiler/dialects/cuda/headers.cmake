# Headers that only .cu files or only a Phi's branches see, and that differ only in a name.
function(add_header name text)
  set(path ${PROJECT_BINARY_DIR}/include/ferry-c/${name})
  file(CONFIGURE OUTPUT ${path} CONTENT "${text}\n" @ONLY)
  get_filename_component(folder include/ferry-c/${name} DIRECTORY)
  install(FILES ${path} DESTINATION ${folder})
endfunction()

foreach(name assert ctype errno float inttypes limits math stdarg stddef stdint stdio stdlib string time)
  add_header(cuda/c${name} "#include <${name}.h>")
endforeach()

foreach(name cuda cuda_runtime_api device_functions device_launch_parameters math_functions vector_functions
             vector_types)
  add_header(cuda/${name}.h "/* Every .cu file has these declarations already. */")
endforeach()

# as_c.c turns the pragma into an error at the line that includes the header.
foreach(name algorithm array atomic chrono complex cooperative_groups.h cub/cub.cuh cuda_fp16.h fstream functional
             iomanip iostream limits map memory mma.h numeric random sstream stdexcept string thread
             thrust/device_vector.h thrust/host_vector.h type_traits unordered_map utility vector)
  add_header(cuda/${name} "#pragma ferry_cplusplus \"${name}\"")
endforeach()

foreach(name micvec zmmintrin)
  add_header(mic/${name}.h "/* No device has the Phi's intrinsics. Code that uses them takes the host's branch. */")
endforeach()
