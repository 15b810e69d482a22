// Pointers with no clause, under tests that keep the accesses inside their arrays. The arrays end where memory does.
#include "../support/check.h"

#include <sys/mman.h>
#include <unistd.h>

static int n;

// 0, 1, 2, ... on one page between two that cannot be read.
static int *fenced(int protection)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && !mprotect(pages + page, page, PROT_READ | PROT_WRITE));
    int *values = (int *)(pages + page);
    n = (int)(page / sizeof *values);
    for (int i = 0; i < n; i++)
        values[i] = i;
    CHECK(!mprotect(values, page, protection));
    return values;
}

static void by_index(const int *x, int *y, unsigned count)
{
#pragma acc parallel loop
    for (unsigned i = 0; i < count; i++)
        y[i] = (i > 0 ? x[i - 1] : 0) + (i != count - 1 ? x[i + 1] : 0);
    CHECK_EACH(i, n, y[i] == (i == n - 1 ? i - 1 : i ? 2 * i : 1));
}

static void by_window(const int *x, int *y, int side)
{
#pragma acc parallel loop collapse(2)
    for (int i = 0; i < side; i++)
        for (int j = 0; j < n / side; j++) {
            y[i * (n / side) + j] = 0;
            for (int d = -1; d <= 1; d += 2)
                if (i + d >= 0 && i + d < side)
                    y[i * (n / side) + j] += x[(i + d) * (n / side) + j] >= 0;
        }
    CHECK_EACH(k, n, y[k] == (k < n / side || k >= n - n / side ? 1 : 2));
}

static void by_data(const int *x, int *y)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        y[i] = x[i] == 0 || x[i] == n - 1 ? -1 : x[i - 1] + x[i + 1];
    CHECK_EACH(i, n, y[i] == (i && i < n - 1 ? 2 * i : -1));
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        if (x[i] < n - 7)
            y[i + 7] = i;
    CHECK_EACH(i, n - 7, y[i + 7] == i);
}

static void turned_off(int *x, int *y, int mode, const int *shift)
{
    const int *last = x + n - 1;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        y[i] = x[i];
        if (mode)
            x[i] = last[i + n / mode];
        if (y[i] < 0)
            x[i] = 0;
        switch (mode) {
        case 0:
            y[i] += last[0];
            break;
        default:
            y[i] += last[i];
        }
        if (shift)
            y[i] += last[i + *shift];
    }
    CHECK_EACH(i, n, y[i] == i + n - 1);
}

static void backward(const int *x, int *y, int stride, unsigned minus_one)
{
    const int *end = x + n;
#pragma acc parallel loop
    for (unsigned i = 1; i <= (unsigned)n; i++)
        y[i + minus_one] = end[(int)i * stride];
    CHECK_EACH(i, n, y[i] == n - 1 - i);
}

// What the extents take in of a neighbour is neither copied over it, nor taken for part of the array.
static void beside_present_data(int count)
{
    int *block = counting(3 * count), *middle = block + count, *marks = counting(count);
#pragma acc enter data copyin(block [0:count])
    block[count - 1] = block[2 * count] = -5;
#pragma acc parallel loop
    for (int i = 0; i < count; i++)
        if (marks[i] == 1)
            middle[i - 1] = middle[i + 1];
    CHECK(middle[0] == count + 2 && block[count - 1] == -5 && block[2 * count] == -5);
#pragma acc exit data delete (block [0:count])
    free(block);
    free(marks);
}

static void clamp_and_shift(int count, const int *x, int *y, unsigned offset)
{
#pragma acc parallel loop
    for (int i = 0; i < count; i++) {
        int sum = 0;
        for (int k = -3; k <= 3; k++) {
            int j = i + k;
            j = j < 0 ? 0 : j >= count ? count - 1 : j;
            sum += x[j];
        }
        y[i] = sum;
    }
#pragma acc parallel loop
    for (unsigned i = 0; i < (unsigned)count; i++)
        if (i + offset < (unsigned)count)
            y[i] += x[i + offset];
}

static void scatter(int count, const int *places, int *y)
{
#pragma acc parallel loop
    for (int i = 0; i < count; i++)
        y[places[i]]++;
}

// Most of the extent lies before the array, or the array is empty.
static void short_present_arrays(void)
{
    for (int count = 0; count < 9; count++) {
        int *block = counting(40), *x = block + 20, *y = zeroed(9, sizeof *y), *places = counting(9);
        for (int i = 0; i < count; i++)
            x[i] = 1;
#pragma acc data copyin(x [0:count], places [0:count]) copy(y [0:count])
        {
            clamp_and_shift(count, x, y, -5U);
            scatter(count, places, y);
        }
        CHECK_EACH(i, count, y[i] == 8 + (i >= 5));
        free(block);
        free(y);
        free(places);
    }
}

// Counts and sizes that the program never computes, since they would divide by zero.
static void unreached_divisions(int zero, const int *x)
{
    int a[64] = {0};
#pragma acc parallel loop
    for (int i = 0; i < 64; i++) {
        if (zero) {
            for (int j = 0; j < 64 / zero; j++)
                a[i]++;
            for (int j = 0; j < 64; j += zero)
                a[i] += x[j];
        }
        a[i]++;
    }
#pragma acc parallel loop
    for (int i = 0; i < 64; i++)
        if (zero) {
            int work[64 / zero];
            work[0] = work[1] = i;
            a[i] = work[i & 1];
        }
#pragma acc kernels
    for (int i = 0; i < zero; i++)
        for (int j = 0; j < 64 / zero; j++)
            a[i * (64 / zero) + j]++;
#pragma acc parallel
    if (zero) {
#pragma acc loop
        for (int j = 0; j < 64 / zero; j++)
            a[j]++;
    }
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 64; i++)
        if (zero)
            for (int j = 0; j < 64 % zero; j++)
                a[i]++;
    CHECK_EACH(i, 64, a[i] == 1);
}

struct vector {
    int length;
    int data[];
};

static void flexible_member(int length)
{
    struct vector *v = zeroed(1, sizeof *v + length * sizeof(int));
    v->length = length;
#pragma acc parallel loop
    for (int i = 0; i < v->length; i++)
        v->data[i] = i;
    CHECK_EACH(i, length, v->data[i] == i);
    free(v);
}

int main(void)
{
    int *x = fenced(PROT_READ), *y = fenced(PROT_READ | PROT_WRITE);
    by_index(x, y, n);
    by_window(x, y, 16);
    by_data(x, y);
    turned_off(x, y, 0, NULL);
    backward(x, y, -1, -1);
    beside_present_data(100);
    short_present_arrays();
    unreached_divisions(x[0], x);
    flexible_member(1000);
}
