// C keeps its meaning on a device, also where C++ and OpenCL C read the same text differently.
#include "../support/check.h"
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum colour { RED, GREEN = 5, BLUE };
typedef struct {
    char tag;
    double weight;
    int16_t pair[2];
} record;

static record make_record(int seed)
{
    return (record){.pair = {[1] = seed}, .weight = 0.5 * seed, .tag = 'r'};
}

// Its variables bear names that are keywords of C++ or OpenCL C.
#pragma acc routine seq
static void evaluate(int new, double *global)
{
    float half = new;
    enum colour class = GREEN;
    record this = make_record(new), local;
    union {
        float real;
        uint32_t bits;
    } kernel = {half};
    void *untyped = &local;
    record *private = untyped;
    memcpy(private, &this, sizeof this);
    class ++;

    global[0] = sqrt(half); // NOLINT(performance-type-promotion-in-math-fn): the promotion is what is tested
    global[1] = sizeof 'a' + 10 * sizeof(new < 1) + 100 * sizeof(record);
    int integers = class + (bool)half + (uint8_t)(new * 100) + -new / 2 + -new % 2;
    global[2] = integers;
    global[3] = local.weight + local.pair[0] + local.pair[1] + local.tag;
    global[4] = kernel.bits >> 20;
    global[5] = "ferry"[new % 5] + (1ULL << (30 + new)) + (new - 20u > 5);
    global[6] = pow(half, 2) + floor(-0.5 * new) + fmod(new, 3) + abs(-new) + lround(0.3 * new);
    switch (new % 3) {
    case 0:
        global[7] = 1;
        goto done;
    case 1:
        half = -half;
        // fall through
    default:
        global[7] = half;
    }
    do
        global[7] += 3;
    while (global[7] < 9);
done:;
}

int main(void)
{
    enum { N = 12, VALUES = 8 };
    double got[N][VALUES], expected[VALUES];
#pragma acc parallel loop copyout(got)
    for (int i = 0; i < N; i++)
        evaluate(i, got[i]);
    for (int i = 0; i < N; i++) {
        evaluate(i, expected);
        CHECK_EACH(k, VALUES, fabs(got[i][k] - expected[k]) < 1e-12);
    }
}
