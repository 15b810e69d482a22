// Atomics that a GPU has instructions for, critical sections and histograms lose no update, and capture the right
// values. OpenMP does not promise that `critical` excludes other teams, though Ferry's does.
// accused: the device reads count, and so conflicts with another iteration
// accused: the device reads odd, and so conflicts with another iteration
#include "../support/check.h"

enum { N = 700, BINS = 100, WIDE = 1500 };

static void instructions(void)
{
    unsigned ors = 0, ands = ~0U, lowest = ~0U;
    long xors = 0, highest = -N, sum = 0, last = -1, swapped = 0;
    int least = 0, most = -5;
    float real = 0, largest = 0;
#pragma omp target teams distribute parallel for map(ors, ands, lowest, xors, highest, sum, last, least, most, real, largest) reduction(+ : swapped)
    for (int i = 0; i < N; i++) {
        long old;
        unsigned top = 0x7fffff00U + i;
        float x = (float)i;
#pragma omp atomic
        ors |= 1U << i % 20;
#pragma omp atomic
        ands = ~(1U << i % 8) & ands;
#pragma omp atomic
        xors ^= (i + 1L) << 32;
#pragma omp atomic
        sum = sum + i;
#pragma omp atomic compare
        if (least > -i) {
            least = -i;
        }
#pragma omp atomic compare
        most = most < i - 9 ? i - 9 : most;
#pragma omp atomic compare
        lowest = top < lowest ? top : lowest;
#pragma omp atomic compare
        if (-1L - i > highest) {
            highest = -1L - i;
        }
#pragma omp atomic compare
        if (largest < x) {
            largest = x;
        }
#pragma omp atomic write
        real = 2.5F;
#pragma omp atomic capture
        {
            old = last;
            last = i;
        }
        swapped += old;
    }
    CHECK(ors == (1U << 20) - 1 && ands == ~255U && xors == (long)N << 32 && sum == N * (N - 1) / 2);
    CHECK(least == 1 - N && most == N - 10 && lowest == 0x7fffff00U && highest == -1 && largest == N - 1);
    CHECK(real == 2.5F && swapped + last == N * (N - 1) / 2 - 1);
}

static void critical_sections(void)
{
    int count = 0, odd = 0, order[N] = {0};
#pragma omp target teams distribute parallel for map(count, odd)
    for (int i = 0; i < N; i++) {
#pragma omp critical
        order[count++] = i;
        if (i % 3) {
#pragma omp critical(outer)
            {
#pragma omp critical
                odd += i % 2;
            }
        }
    }
    int sum = 0, wanted = 0;
    for (int i = 0; i < N; i++) {
        sum += order[i];
        wanted += i % 3 && i % 2;
    }
    CHECK(count == N && sum == N * (N - 1) / 2 && odd == wanted);
}

static void histograms(int *wide, int length)
{
    int bins[BINS] = {5};
    long grid[10][BINS / 10] = {{0}};
    double reals[BINS] = {0.5};
#pragma acc parallel loop reduction(+ : bins, grid, reals)
    for (int i = 0; i < N; i++) {
        bins[i % BINS]++;
        bins[0] -= 2;
        grid[i % BINS / 10][i % 10] += 1L << 33;
        reals[i % BINS] += 1;
    }
    CHECK_EACH(b, BINS, bins[b] == N / BINS + (b ? 0 : 5 - 2 * N) && reals[b] == (double)N / BINS + (b ? 0 : 0.5));
    CHECK_EACH(b, BINS, grid[b / 10][b % 10] == (long)(N / BINS) << 33);
#pragma omp target teams distribute parallel for reduction(+ : wide [1:length - 1]) map(wide[:length])
    for (int i = 1; i < 2 * length - 1; i++)
        wide[(i + 1) / 2] += i % 2;
#pragma acc parallel loop copy(wide[:length])
    for (int i = 0; i < 3 * length; i++) {
#pragma acc atomic
        wide[i % length] += 10;
    }
    CHECK_EACH(b, length, wide[b] == 30 + (b > 0));
}

int main(void)
{
    static int wide[WIDE];
    instructions();
    critical_sections();
    histograms(wide, WIDE);
}
