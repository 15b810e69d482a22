// Where arrays are neighbours, one's end is the other's start. A pointer with no clause finds the array that it uses.
#include "../support/check.h"

#include <openacc.h>

enum { N = 300 };
static struct {
    int first[N], second[N];
} pair;

static void start_after_mapped_data(int *a, int *b)
{
#pragma acc data copyin(a [0:N])
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            b[i] += a[i];
#pragma acc kernels
        for (int i = 5; i < N; i++)
            b[i] -= i;
    }
    CHECK_EACH(i, N, b[i] == N + (i < 5 ? 2 * i : i));
#pragma omp target teams distribute parallel for map(to : a [0:N])
    for (int i = 0; i < N; i++)
        b[i] = -a[i];
    CHECK_EACH(i, N, b[i] == -i);
}

static void end_before_mapped_data(int *a, int *end)
{
#pragma acc data copy(end [0:N])
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            end[-1 - i] = i;
#pragma acc data copy(a [0:N])
#pragma acc parallel loop
        for (int i = 1; i <= N; i++)
            end[i - 1 - N] += 1000;
    }
    CHECK_EACH(i, N, a[i] == 1000 + N - 1 - i && end[i] == N + i);
}

struct shape {
    int length;
};

static void end_with_a_stored_length(int *a, int *end)
{
    const struct shape whole = {N}, *shape = &whole;
#pragma acc data copy(end [0:N])
#pragma acc parallel loop
    for (int i = 0; i < shape->length; i++)
        end[i - shape->length] = -i;
    CHECK_EACH(i, N, a[i] == -i && end[i] == N + i);
}

// accused: the device reads a[40], outside the mapped section
static void between_mapped_sections(int *a, int *b)
{
#pragma acc data copy(a [0:10], a [N - 10:10])
#pragma acc parallel loop
    for (int i = 0; i < 10; i++)
        b[i] = a[40 + i]++;
    CHECK_EACH(i, 10, b[i] == 40 + i && a[40 + i] == 41 + i);
}

static void true_ends(int *a, int *end)
{
    int sum = 0;
#pragma acc data copy(a [0:N])
    {
#pragma acc serial copy(sum)
        for (int *p = a; p < end; p++)
            sum += *p;
#pragma acc parallel loop
        for (int i = 1; i <= N; i++)
            end[-i] = i;
    }
    CHECK(sum == N * (N - 1) / 2);
    CHECK_EACH(i, N, a[i] == N - i);
}

/* The data is present, but through a pointer with another value. */
static void start_before_mapped_data(int *a, int *interior)
{
#pragma acc data copy(interior [0:N - 2])
#pragma acc parallel loop
    for (int i = 1; i < N - 1; i++)
        a[i] = 7;
    CHECK_EACH(i, N, a[i] == (i == 0 || i == N - 1 ? i : 7));
}

static void array_present_in_part(void)
{
    static int whole[N];
    int *tail = whole + 100;
#pragma acc data copy(tail [0:N - 100])
#pragma acc parallel loop
    for (int i = 100; i < N; i++)
        whole[i] = i;
    CHECK_EACH(i, N, whole[i] == (i < 100 ? 0 : i));
}

static void absent_neighbour_keeps_its_address(int *a, int *b)
{
    int *seen[2] = {0};
#pragma acc data copyin(a [0:N])
    {
#pragma acc host_data use_device(b) if_present
        seen[0] = b;
#pragma omp target data use_device_ptr(b)
        seen[1] = b;
    }
    CHECK(seen[0] == b && seen[1] == b);
    unsigned long number = 0;
#pragma omp target map(to : a [0:N]) map(from : number)
    number = (unsigned long)b;
    CHECK(number == (unsigned long)b);
}

/* Only the data says which of the two arrays the loop uses. */
static void either_neighbour(int *a, int *b)
{
    for (int back = 0; back < 2; back++) {
        const int goes_back[] = {back};
#pragma acc data copy(a [0:N])
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            if (goes_back[0] && i < 10)
                b[i - 10] = -1;
            else if (!goes_back[0])
                b[i] = -2;
    }
    CHECK_EACH(i, N, a[i] == (i < N - 10 ? i : -1) && b[i] == -2);
}

static void counted_from_one(int *a, int *b)
{
    const int is_edge[N + 1] = {[1] = 1};
    int *from_one = b - 1, sum = 0;
    (void)a;
#pragma acc data copy(b [0:N])
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 1; i <= N; i++)
        sum += is_edge[i] ? 0 : from_one[i] - from_one[i - 1];
    CHECK(sum == N - 1);
}

int main(void)
{
    void (*const tests[])(int *, int *) = {
        start_after_mapped_data,  end_before_mapped_data,  true_ends,
        end_with_a_stored_length, between_mapped_sections, absent_neighbour_keeps_its_address,
        either_neighbour,         counted_from_one};
    for (size_t t = 0; t < sizeof tests / sizeof *tests; t++) {
        int *pool = counting(2 * N);
        tests[t](pool, pool + N);
        free(pool);
    }
    for (int i = 0; i < N; i++) {
        pair.first[i] = i;
        pair.second[i] = N + i;
    }
    start_after_mapped_data(pair.first, pair.second);
    start_before_mapped_data(pair.first, pair.first + 1);
    array_present_in_part();
}
