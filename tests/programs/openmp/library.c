// Random numbers, the heap, calls through pointers and bit-fields need no fallback from a GPU.
#include "../support/check.h"

#include <omp.h>
#include <string.h>

enum { N = 96 };

static void random_numbers(void)
{
    double own[N], drawn[N];
    int whole[N];
#pragma omp target teams distribute parallel for map(from : own, drawn, whole)
    for (int i = 0; i < N; i++) {
        unsigned seed = i;
        unsigned short state[3] = {i, 1, 2};
        own[i] = rand_r(&seed) + erand48(state);
        own[i] += nrand48(state) % 8;
        own[i] += jrand48(state) < 0;
        whole[i] = rand(); // NOLINT(cert-msc30-c,cert-msc50-cpp)
#pragma omp critical
        drawn[i] = drand48();
    }
    double sum = 0;
    for (int i = 0; i < N; i++) {
        unsigned seed = i;
        unsigned short state[3] = {i, 1, 2};
        double expected = rand_r(&seed) + erand48(state);
        expected += nrand48(state) % 8;
        CHECK(own[i] == expected + (jrand48(state) < 0) && whole[i] >= 0 && drawn[i] >= 0 && drawn[i] < 1);
        CHECK_EACH(j, i, whole[j] != whole[i]);
        sum += drawn[i];
    }
    CHECK(sum > N * 0.35 && sum < N * 0.65);
}

static void heap(void)
{
    int *kept[N], wrong = 0;
#pragma omp target data map(alloc : kept)
    {
#pragma omp target teams distribute parallel for reduction(+ : wrong)
        for (int i = 0; i < N; i++) {
            omp_alloctrait_t trait = {omp_atk_alignment, 256};
            omp_allocator_handle_t allocator = omp_init_allocator(omp_default_mem_space, 1, &trait);
            char *aligned = omp_alloc(i + 1, allocator);
            wrong += !aligned || (size_t)aligned % 256;
            omp_free(aligned, allocator);
            omp_destroy_allocator(allocator);
            int *few = calloc(3, sizeof *few);
            few[2] += i;
            kept[i] = realloc(few, (i + 4) * sizeof *few); // NOLINT(bugprone-suspicious-realloc-usage)
            kept[i][i + 3] = -i;
        }
#pragma omp target teams distribute parallel for reduction(+ : wrong)
        for (int i = 0; i < N; i++) {
            wrong += kept[i][0] || kept[i][2] != i || kept[i][i + 3] != -i;
            free(kept[i]);
        }
    }
    CHECK(!wrong);
}

struct pair {
    int first, second;
};

#pragma omp begin declare target indirect
static int offset = 1;
static int add(int x)
{
    return x + offset;
}
static int negate(int x)
{
    return -x;
}
static struct pair both(int x)
{
    return (struct pair){x, x};
}
static int (*const steps[])(int) = {add, negate};
#pragma omp end declare target

static void through_pointers(int (*step)(int), struct pair (*spread)(int))
{
    int values[N];
    offset = 1;
#pragma omp target
    offset = 10;
#pragma omp target teams distribute parallel for map(from : values)
    for (int i = 0; i < N; i++)
        values[i] = (*step)(spread(i).second) + 1000 * steps[i % 2](1) + (step == &add);
    CHECK_EACH(i, N, values[i] == i + 11 + (i % 2 ? -1000 : 11000));
}

struct flags {
    char before;
    unsigned kind : 3, : 2, level : 13;
    _Bool is_set : 1;
    long wide : 40;
    union {
        int low : 4;
        unsigned char byte;
    };
};

#define CHANGE(all, i)                                                      \
    do {                                                                    \
        struct flags own = {.level = 5, .wide = -(i)}, *next = &(all)[(i)]; \
        *next = own;                                                        \
        (all)[(i)].level += (next++->kind = (i)) * 1000;                    \
        (all)[(i)].is_set = (i)&2;                                          \
        (all)[(i)].before = (char)(all)[(i)].kind--;                        \
        (all)[(i)].wide *= 1L << 30;                                        \
        (all)[(i)].byte = (i);                                              \
        (all)[(i)].level ^= (all)[(i)].low < 0;                             \
    } while (0)

static void bit_fields(void)
{
    static struct flags device[N], host[N];
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
        CHANGE(device, i);
    for (int i = 0; i < N; i++) {
        CHANGE(host, i);
        CHECK(device[i].before == host[i].before && device[i].kind == host[i].kind && device[i].low == host[i].low);
        CHECK(device[i].level == host[i].level && device[i].is_set == host[i].is_set && device[i].wide == host[i].wide);
    }
}

int main(void)
{
    random_numbers();
    heap();
    through_pointers(add, both);
    bit_fields();
}
