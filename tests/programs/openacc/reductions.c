// Every reduction operator, on several types, starting from the variable's own value.
#include "../support/check.h"
#include <math.h>

enum { N = 5003 };

static void operators(void)
{
    long sum = 10;
    double product = 3;
    float high = -1e30f;
    short low = 100;
    unsigned ones = ~1u, any = 1u << 20;
    unsigned char odd = 128;
    int all = 1, some = 0;
#pragma acc parallel loop reduction(+ : sum) reduction(* : product) reduction(max : high) reduction(min : low) \
    reduction(& : ones) reduction(| : any) reduction(^ : odd) reduction(&& : all) reduction(|| : some)
    for (int i = 0; i < N; i++) {
        sum += i;
        product *= i % 1000 ? 1 : 2;
        high = fmaxf(high, -5.0f - i);
        low = i + 7 < low ? i + 7 : low;
        ones &= ~(16u << i % 4);
        any |= 1u << i % 8;
        odd ^= i % 2500 ? 0 : 5;
        all = all && i != 4000;
        some = some || i == N - 1;
    }
    CHECK(sum == 10 + N * (N - 1L) / 2 && product == 192 && high == -5 && low == 7);
    CHECK(ones == ~0xf1u && any == 0x1000ff && odd == 133 && !all && some);
}

static void arrays(void)
{
    int bins[7] = {100};
#pragma acc parallel loop reduction(+ : bins)
    for (int i = 0; i < 700; i++)
        bins[i % 7] += i % 7;
    CHECK_EACH(b, 7, bins[b] == (b ? 100 * b : 100));
}

static void resident(int n)
{
    long sum = 1;
#pragma acc data copy(sum)
    for (int round = 0; round < 3; round++) {
#pragma acc parallel loop reduction(+ : sum)
        for (int i = 0; i < n; i++)
            sum += 2;
    }
    CHECK(sum == 1 + 6 * n);
}

int main(void)
{
    operators();
    arrays();
    resident(N);
    resident(0);
}
