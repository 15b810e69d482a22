// Built by nvcc, with NVIDIA's runtime.
template <typename T> __global__ void fill(T *value)
{
    *value = 7;
}

// Leaves an error in NVIDIA's runtime, with or without a GPU.
extern "C" int fail_in_theirs(void)
{
    fill<int><<<0, 0>>>(nullptr);
    return cudaPeekAtLastError();
}
