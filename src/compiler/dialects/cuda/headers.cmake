# Headers that only .cu files or only a Phi's branches see, and that differ only in a name.
function(add_header name text)
  set(path ${PROJECT_BINARY_DIR}/include/ferry-c/${name})
  file(CONFIGURE OUTPUT ${path} CONTENT "${text}\n" @ONLY)
  get_filename_component(folder include/ferry-c/${name} DIRECTORY)
  install(FILES ${path} DESTINATION ${folder})
endfunction()

# cuda-c has the headers of C++ for a build without clang.
foreach(name assert ctype errno float inttypes limits math stdarg stddef stdint stdio stdlib string time)
  add_header(cuda-c/c${name} "#include <${name}.h>")
endforeach()

# cuda_runtime.h has all that Ferry offers of these. It has none of the driver's API.
foreach(name builtin_types channel_descriptor cuda_profiler_api cuda_runtime cuda_runtime_api device_atomic_functions
             device_functions device_launch_parameters device_types driver_functions driver_types host_defines
             math_functions texture_types vector_functions vector_types)
  add_header(cuda/${name}.h "#include \"../cuda_runtime.h\"")
endforeach()
add_header(cuda/cuda.h "#include \"../cuda_runtime.h\"\n#define CUDA_VERSION CUDART_VERSION\n#define CUDA_SUCCESS cudaSuccess")
foreach(name reduce scan)
  add_header(cuda/cooperative_groups/${name}.h "#include <cooperative_groups.h>")
endforeach()

# The text of one error, after which clang reads no further.
function(refusal out message)
  set(${out} "#pragma clang diagnostic fatal \"-W#warnings\"\n#ifdef __clang__\n#warning \"${message}\"\n#endif
#error \"${message}\"" PARENT_SCOPE)
endfunction()

foreach(name cublas cublas_v2 cublasLt cudnn cufft cusolverDn cusolverSp cusparse cusparse_v2 nccl npp nvrtc)
  refusal(error "<${name}.h> is a library of NVIDIA's, which runs only on their GPUs; to use it there, name the toolkit's include folder with -I")
  add_header(cuda/${name}.h "#if __has_include_next(<${name}.h>)\n#include_next <${name}.h>\n#else\n${error}\n#endif")
endforeach()

set(thrust binary_search complex copy count device_ptr device_vector execution_policy extrema fill for_each functional
           generate host_vector inner_product random reduce scan sequence sort transform transform_reduce pair unique)
list(TRANSFORM thrust REPLACE ".+" "thrust/\\0.h")
foreach(name ${thrust} cub/cub.cuh cuda/atomic cuda/barrier cuda/pipeline cuda_fp8.h mma.h)
  refusal(error "Ferry does not have <${name}>; build this file with nvcc, and link its object")
  add_header(cuda/${name} "${error}")
endforeach()

# as_c.c turns the pragma into an error at the line that includes the header.
foreach(name algorithm array atomic chrono complex fstream functional iomanip iostream limits map memory numeric random
             sstream stdexcept string thread type_traits unordered_map utility vector)
  add_header(cuda-c/${name} "#pragma ferry_cplusplus \"${name}\"")
endforeach()

foreach(name micvec zmmintrin)
  add_header(mic/${name}.h "/* No device has the Phi's intrinsics. Code that uses them takes the host's branch. */")
endforeach()
