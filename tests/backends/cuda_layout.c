#include "cuda_layout.h"
#include "backends/cuda/types.h"

const size_t ferry_cuda_layout[] = {CUDA_LAYOUT};
