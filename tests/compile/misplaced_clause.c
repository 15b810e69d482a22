// A clause of another directive is refused, not ignored.
void enter(int n, float *a)
{
    // error+1: copyout
#pragma acc enter data copyin(n) copyout(a[:n])
    // error+1: collapse
#pragma omp target update to(a[:n]) collapse(2)
}
