/* ferry_cuda.h: what every .cu file starts with. The rest is found on the system's path, so it gives no warnings. */
#define __CUDACC__ 1
/* Keeps NVIDIA's own headers empty, where a build names their folder. */
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__

#include <ferry_cuda_language.h>
