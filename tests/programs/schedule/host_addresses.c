// A table of pointers that the loader filled is of no use on a GPU.
// fallback: opencl cuda
static const char *const names[] = {"ab", "cde"};

int main(void)
{
    int letter = 0;
#pragma acc serial copyout(letter)
    letter = (unsigned char)names[1][2];
    return letter != 'e';
}
