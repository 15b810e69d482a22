// -Minfo gives one entry for each line, in order, and says what keeps a loop sequential and what would free it.
// flags: -O2 -Minfo
void elsewhere(float *a);
static float table[100], sums[100];

void loops(int n, float *restrict a, const float *restrict x, const int *restrict order)
{
    float last = 0;
// CHECK: info_dependence.c:10: note: implicit copyin(x[...], table, order[...]) copy(sums, last)
#pragma acc kernels copy(a [0:n])
    {
        // CHECK: :14: note: loop stays sequential: one iteration writes 'a[i]' (line 15), which another reads as
        // CHECK: 'a[i - 1]'; it would be parallel if it read one array and wrote another
        for (int i = 1; i < n; i++)
            a[i] = a[i - 1] * x[i];
        // CHECK: :17: note: CPU: shared among gangs; vectorised
        for (int i = 0; i < 100; i++)
            sums[i] += table[i];
        // CHECK: . GPU: shared among gangs and their threads
        // CHECK: :22: note: loop stays sequential: two iterations may write the same 'a[order[i]]' (line 23)
        // CHECK: ; if its iterations are independent, mark it '#pragma acc loop independent'
        for (int i = 0; i < n; i++)
            a[order[i]] = x[i];
        // CHECK: :25: note: loop stays sequential: it calls 'elsewhere', which another file defines; if its iterations
        for (int i = 0; i < n; i++)
            elsewhere(a + i);
        // CHECK: :28: note: loop stays sequential: one iteration passes 'last' on to another; if it need not, declare
        for (int i = 0; i < n; i++)
            last = a[i] = last * x[i] + 1;
    }
}
