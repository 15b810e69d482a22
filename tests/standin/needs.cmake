# What the stand-ins are built from, which also decides the tests that use them.
find_program(FERRY_STANDIN_CXX NAMES c++ g++ clang++)
find_library(FERRY_REAL_NVRTC nvrtc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES lib64 lib)
find_library(FERRY_REAL_OPENCL NAMES libOpenCL.so.1 OpenCL)
