/* bench.h: timing, input and checking for the benchmark programs, in C and in CUDA.
 * A program prints one "NAME: T us a step" line for each measurement, and exits 1 on a wrong result. */
#ifndef FERRY_BENCH_H
#define FERRY_BENCH_H

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Keeps a kernel's sizes and pointers unknown to the compiler, as they are in a library. */
#if __has_attribute(noipa)
#define KERNEL __attribute__((noipa))
#else
#define KERNEL __attribute__((weak))
#endif

struct timer {
    int steps;
    double last, total, best;
};

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* `while (timer_again(&timer)) step();` keeps the best time of at least 2 steps and 40 ms, after one untimed step. */
static inline bool timer_again(struct timer *timer)
{
    double elapsed = now() - timer->last;
    if (timer->steps >= 2) {
        timer->total += elapsed;
        timer->best = timer->steps == 2 ? elapsed : fmin(timer->best, elapsed);
    }
    if (timer->steps >= 3 && timer->total >= 0.04)
        return false;
    timer->steps++;
    timer->last = now();
    return true;
}

/* `bytes` is the least that a step reads and writes, or 0 where memory is not the bound. */
static inline void report(const char *name, double seconds, double bytes)
{
    printf("%s: %.4f us a step", name, 1e6 * seconds);
    if (bytes > 0)
        printf(", %.2f GB/s", 1e-9 * bytes / seconds);
    printf("\n");
}

static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        perror("calloc");
        exit(1);
    }
    return memory;
}

/* Knuth's 64-bit linear congruential generator: the same input in every build. */
static inline unsigned random_below(unsigned limit)
{
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)((state >> 32) * limit >> 32);
}

static inline float *random_floats(size_t count, float low, float high)
{
    float *values = (float *)allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = low + (high - low) * 0x1p-24f * random_below(1 << 24);
    return values;
}

/* The tolerance is relative for values above 1, and absolute below. */
static inline void expect(const char *what, double value, double expected, double tolerance)
{
    if (fabs(value - expected) <= tolerance * fmax(1, fabs(expected)))
        return;
    fprintf(stderr, "wrong result: %s is %.12g, not %.12g\n", what, value, expected);
    exit(1);
}

#endif
