// CHECK: cuda_branches.cu:5:5: warning: this cannot be built for a device, so device code takes the branch without
__global__ void kernel(int *out)
{
#ifdef __CUDA_ARCH__
    asm("mov.u32 %0, %%laneid;" : "=r"(*out));
#endif
}
