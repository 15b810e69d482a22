/* ferry_cuda.h: what every .cu file starts with. The rest is found on the system's path, so it gives no warnings. */
#define __CUDACC__ 1
/* Keeps NVIDIA's own header empty, where a build names its folder. */
#define __DEVICE_LAUNCH_PARAMETERS_H__

#ifdef __cplusplus
#include <ferry_cuda_cxx.h>
#else
#include <ferry_cuda_language.h>
#endif
