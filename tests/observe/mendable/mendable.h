// Each line that ends in `// mend` has a mistake for which the checker must offer a fix.
#include <stdlib.h>

enum { N = 100 };
static int failures;

static inline int *ramp(void)
{
    int *a = (int *)malloc(N * sizeof *a);
    for (int i = 0; i < N; i++)
        a[i] = i;
    return a;
}
