// A kernel's steps show in the IR: `i = i + s` is a grid-stride loop, and a flat index is taken in groups.
// flags: -O2 --dump-after=grids,grid-strides -Minfo
// CHECK: grid scale
// CHECK: threadIdx
// CHECK: each thread on a CPU
// CHECK: for (long passed
// CHECK: barrier vector
// CHECK: group_
// CHECK: cuda_passes.cu:16: note: CPU: vectorised along 'x'
__global__ void scale(float *values, float (*rows)[64], int n)
{
    int stride = blockDim.x * gridDim.x;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i = i + stride)
        values[i] *= 2;
    __syncthreads();
    rows[threadIdx.x / 16][threadIdx.x % 16] = 0;
}
