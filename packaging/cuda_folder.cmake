# lib/ferry/cuda is laid out as NVIDIA's toolkit is, for builds that expect one. `ferry cuda` points them at it.
set(folder ${PROJECT_BINARY_DIR}/lib/ferry/cuda)
file(MAKE_DIRECTORY ${folder}/bin ${folder}/lib64)
file(CREATE_LINK ../../../../bin/ferrycc ${folder}/bin/nvcc SYMBOLIC)
file(CREATE_LINK ../../../include/ferry-c/cuda ${folder}/include SYMBOLIC)
file(CREATE_LINK ../../../libferry.so ${folder}/lib64/libferry.so SYMBOLIC)
configure_file(cuda_toolchain.cmake ${folder}/toolchain.cmake COPYONLY)

add_library(ferry_cudart_names STATIC cudart_names.c)
set_target_properties(ferry_cudart_names PROPERTIES POSITION_INDEPENDENT_CODE ON ARCHIVE_OUTPUT_DIRECTORY ${folder}/lib64)

# Linker scripts. Many builds name the last two without need.
foreach(library cudart.so cudart_static.a curand.so cuda.so cudadevrt.a)
  file(CONFIGURE OUTPUT ${folder}/lib64/lib${library}
       CONTENT "INPUT(libferry_cudart_names.a AS_NEEDED(libferry.so -lgomp -lstdc++) -lm)\n")
endforeach()

install(DIRECTORY ${folder} DESTINATION lib/ferry)
