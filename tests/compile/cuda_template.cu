template <typename T> __global__ void clear(T *value) // error: 'template' is C++
{
    *value = T();
}

class later
{
};
// clang: none
