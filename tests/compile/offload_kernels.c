// A parallel loop fills a GPU, also in a callee and amid sequential code.
// flags: -Minfo
// CHECK: 11: note: CPU: shared among gangs
// CHECK: GPU: shared among gangs and their threads
// CHECK: 23: note: CPU: shared among gangs
// CHECK: GPU: shared among gangs and their threads
// CHECK-NOT: one gang
static float sum_of(int n, const float *a)
{
    float sum = 0;
    _Pragma("omp parallel for reduction(+ : sum)") for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}

void normalise(int n, float *a)
{
#pragma offload target(mic) inout(a : length(n))
    {
        float sum = sum_of(n, a), share;
#pragma omp parallel private(share)
        {
#pragma omp for
            for (int i = 0; i < n; i++)
                share = a[i] / sum, a[i] = share;
        }
#ifdef CONTRAST
    again:
        if (a[0]-- > 0)
            goto again;
#endif
    }
}
