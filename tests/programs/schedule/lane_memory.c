/* Lanes keep each iteration's order, have their own objects, and touch no memory that their iteration does not. */
// devices: host
// flags: -O2 --force-vectors
#include "../support/check.h"

#include <sys/mman.h>
#include <unistd.h>

enum { N = 1003 };

/* The memory ends where a page that cannot be touched begins. */
static void *before_guard(size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (bytes + page - 1) / page * page;
    char *start = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED && mprotect(start + room, page, PROT_NONE) == 0);
    return start + room - bytes;
}

static void order_in_an_iteration(int zero)
{
    static int pair[2 * N], out[N];
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
        pair[2 * i] = i;
        out[i] = pair[2 * i + zero];
        pair[2 * i + 1] = -i;
    }
    CHECK_EACH(i, N, out[i] == i && pair[2 * i + 1] == -i);
}

static void own_objects(int one)
{
    static int out[N];
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
        int *sum = i % 2 ? &(int){0} : &(int[]){3, 4}[one];
        union {
            unsigned word;
            unsigned char bytes[4];
        } parts = {.word = (unsigned)i};
        *sum += parts.bytes[one] + i;
        out[i] = *sum;
    }
    CHECK_EACH(i, N, out[i] == (i % 2 ? 0 : 4) + i / 256 + i);
}

struct point {
    double x, y, z;
};

static void last_strips(int n)
{
    char *bytes = before_guard((size_t)n);
    float *reals = before_guard(n * sizeof *reals);
    struct point *points = before_guard(n * sizeof *points);
    int *picks = before_guard(n * sizeof *picks);
    for (int i = 0; i < n; i++) {
        bytes[i] = (char)(i % 100);
        points[i] = (struct point){i, 2 * i, 3 * i};
        picks[i] = i % 3 ? n - 1 - i : 1 << 28;
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        reals[i] = (float)bytes[i]++;
        if (picks[i] < n)
            reals[i] += (float)(points[picks[i]].x + points[picks[i]].y + points[picks[i]].z);
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        points[i] = (struct point){points[i].y, points[i].z, i + 1 < n ? reals[i + 1] : -1};
    CHECK_EACH(i, n, bytes[i] == i % 100 + 1 && reals[i] == i % 100 + (i % 3 ? 6 * (n - 1 - i) : 0));
    CHECK_EACH(i, n, points[i].x == 2 * i && points[i].y == 3 * i && points[i].z == (i + 1 < n ? reals[i + 1] : -1));
}

/* The inner rows are longer than a panel, and in the second call the result overwrites a factor. */
static void rows_times_rows(int n, int length, int **result, int **factor)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < length; k++)
                result[i][j] += factor[i][k] * (k == j + 1);
}

static void panels(void)
{
    enum { ROWS = 37, LENGTH = 2100 };
    int *results[ROWS], *factors[ROWS];
    for (int i = 0; i < ROWS; i++) {
        results[i] = zeroed(3, sizeof(int));
        factors[i] = counting(LENGTH);
        factors[i][1] = i;
    }
    rows_times_rows(ROWS, LENGTH, results, factors);
    CHECK_EACH(i, ROWS, results[i][0] == i && results[i][1] == 2 && results[i][2] == 3);
    for (int i = 0; i < ROWS; i++)
        results[i] = factors[i] + 2;
    rows_times_rows(ROWS, LENGTH, results, factors);
    CHECK_EACH(i, ROWS, results[i][0] == 2 + i && results[i][1] == 5 + i && results[i][2] == 9 + i);
}

/* More cells than the table of private sums has slots. */
static void deposits(void)
{
    enum { CELLS = 1 << 18, PARTICLES = 4 * CELLS };
    static float density[CELLS];
#pragma acc parallel loop
    for (long i = 0; i < PARTICLES; i++) {
#pragma acc atomic
        density[i * 7919 % CELLS] += 0.25F;
#pragma acc atomic
        density[i / 4] -= 2;
    }
    CHECK_EACH(i, CELLS, density[i] == -7);
}

static void add_and_read(int n, double *sums, const double *same, double *seen)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
#pragma acc atomic
        sums[i] += i;
        seen[i] = same[i];
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    order_in_an_iteration(argc - 1);
    own_objects(argc);
    for (int n = 1; n < 70; n++)
        last_strips(n);
    panels();
    deposits();
    static double sums[N], seen[N];
    add_and_read(N, sums, sums, seen);
    CHECK_EACH(i, N, seen[i] == i);
}
