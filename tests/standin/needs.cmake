# What the stand-ins are built from, which also decides the tests that use them.
# scripts/test puts NVRTC in the build folder where the system has none.
find_library(FERRY_REAL_NVRTC NAMES nvrtc libnvrtc.so.13 HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
             ${PROJECT_BINARY_DIR}/nvrtc/nvidia/cu13 PATH_SUFFIXES lib64 lib)
find_library(FERRY_REAL_OPENCL NAMES libOpenCL.so.1 OpenCL)
