// private and firstprivate copies, of scalars, arrays and sections, with macros in the clauses.
#include "../support/check.h"

#define COUNT 300
#define WIDTH (2 + 2)
#define OFFLOAD(clauses) _Pragma(#clauses)

int main(void)
{
    int result[COUNT], window[WIDTH] = {0}, weights[WIDTH] = {1, 2, 3, 4}, *offsets = counting(WIDTH), base = 7, t = -1;
#pragma acc parallel loop private(window, t) firstprivate(weights, offsets [1:WIDTH - 1], base) copyout(result[:COUNT])
    for (int i = 0; i < COUNT; i++) {
        t = base;
        for (int k = 0; k < WIDTH; k++)
            window[k] = i + k;
        for (int k = 0; k < WIDTH; k++)
            t += weights[k] * window[k];
        result[i] = t + offsets[WIDTH - 1];
    }
    CHECK_EACH(i, COUNT, result[i] == 10 * i + 30);
    CHECK(t == -1 && window[1] == 0);

    OFFLOAD(acc serial firstprivate(weights) copy(result[:WIDTH]))
    result[0] = weights[3] *= 2;
    CHECK(result[0] == 8 && weights[3] == 4);
    free(offsets);
}
