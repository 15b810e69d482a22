__device__ void clear(int &value) // error: a reference is C++
{
    value = 0;
}
// clang: none
