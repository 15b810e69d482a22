__global__ void lasting(int *out, int n)
{
    static int(*row)[n]; // error: an array of variable size is not allowed in a kernel
    typedef int line[n]; // error: an array of variable size is not allowed in a kernel
    *out = row[0][0] + sizeof(line);
}
// clang: none
