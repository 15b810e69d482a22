__global__ void sized(int *out, int n)
{
    __shared__ int room[n]; // error: the size of 'room' must be a constant
    *out = room[0];
}

__global__ void rows(int *out, int n)
{
    __shared__ int unused[n];           // error: the size of 'unused' must be a constant
    __shared__ int(*row)[n];            // error: the size of 'row' must be a constant
    extern __shared__ int dynamic[][n]; // error: the size of 'dynamic' must be a constant
    *out = row[0][0] + dynamic[0][0];
}

__global__ void large(int *out) // error: declares 80000 bytes of shared memory
{
    __shared__ int room[20000];
    *out = room[0];
}
// clang: none
