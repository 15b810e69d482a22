// A kernel whose threads never meet is a loop nest, with its guards as bounds and its divisor tested once.
// flags: -O2 --dump-after=grid-nests -Minfo
// CHECK: as a loop on a CPU
// CHECK: % width
// CHECK: cuda_nest.cu:11: note: nest of 2. CPU: shared among gangs
// CHECK: vectorised along 'x'
// CHECK: with its edges apart
struct size {
    int width, height;
};
__global__ void rotate(const float *in, float *out, struct size size)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= size.width || row >= size.height)
        return;
    out[row * size.width + column] = in[row * size.width + (column + 1) % size.width];
}
