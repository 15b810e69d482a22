// Data that spread loops leave on several devices is right for everything else that uses it.
#include "../../programs/support/check.h"

#include <ferry.h>
#include <openacc.h>

enum { N = 4000 };

static int offsets[2], ghost[N];
#pragma acc declare create(offsets)

#pragma acc routine seq
static int shifted(int value)
{
    return value + offsets[1];
}

static void add(int *a, int amount)
{
#pragma ferry spread
#pragma acc parallel loop present(a [0:N])
    for (int i = 0; i < N; i++)
        a[i] += amount;
}

static void updates_and_ordinary_regions(int *a)
{
    add(a, 1);
#pragma acc update self(a [N / 4:N / 2])
    ferry_accept_stale(a, N * sizeof *a);
    CHECK_EACH(i, N, a[i] == i + (i >= N / 4 && i < 3 * N / 4));
    a[N - 1] = -2;
#pragma acc update device(a [N - 1:1])
    add(a, 1);
#pragma acc serial present(a [0:N])
    a[N - 1] += a[N - 2] + 1;
    add(a, -2);
#pragma acc parallel loop present(a [0:N]) async(1)
    for (int i = 0; i < N; i++)
        a[i] *= 2;
    add(a, 2);
#pragma acc update self(a [0:N]) async(1)
#pragma acc wait
    CHECK_EACH(i, N, a[i] == (i < N - 1 ? 2 * i + 2 : 2 * N - 2));
}

static void mirror_with_globals(const int *a)
{
    long sum = 7;
    offsets[1] = 10;
#pragma acc update device(offsets)
    offsets[1] = 0;
    ferry_accept_stale(offsets, sizeof offsets);
#pragma acc data copy(sum) create(ghost)
    for (int round = 0; round < 2; round++) {
#pragma ferry spread
#pragma acc parallel loop present(a [0:N])
        for (int i = 0; i < N; i++)
            ghost[i] = shifted(a[N - 1 - i]);
#pragma ferry spread nohost
#pragma acc parallel loop reduction(+ : sum)
        for (int i = 0; i < N; i++)
            sum += ghost[i * 7 % N];
    }
    long expected = 7;
    for (int i = 0; i < N; i++)
        expected += 2 * (a[i] + 10);
    CHECK(sum == expected);
}

static void through_a_stored_pointer(int *a)
{
    struct {
        int *values;
    } holder = {a};
    int last = 0;
#pragma acc data copyin(holder, holder.values [0:N])
    {
        add(a, 1);
#pragma acc serial present(holder) copyout(last)
        last = holder.values[N - 1];
    }
    ferry_accept_stale(&a[N - 1], sizeof *a);
    CHECK(last == a[N - 1] + 1);
    add(a, -1);
}

static void through_an_escaped_address(int *a)
{
    int *on_device = acc_deviceptr(a), last = 0;
    add(a, 3);
    acc_memcpy_from_device(&last, on_device + N - 1, sizeof last);
    ferry_accept_stale(&a[N - 1], sizeof *a);
    CHECK(last == a[N - 1] + 3);
    last = 0;
    acc_memcpy_to_device(on_device + N - 1, &last, sizeof last);
    add(a, -3);
}

struct grid {
    int count, *in, *out;
};

static int *global_values;
#pragma acc declare create(global_values)

static void behind_attached_pointers(struct grid *grid)
{
    global_values = counting(N);
#pragma acc data copyin(grid [0:1], grid->in [0:N], global_values [0:N]) copyout(grid->out [0:N])
    {
        for (int round = 0; round < 2; round++) {
#pragma ferry spread
#pragma acc parallel loop present(grid [0:1])
            for (int i = 0; i < grid->count; i++) {
                const int *in = grid->in;
                grid->out[i] = in[i] + in[i * 3 % N] + global_values[i]++;
            }
        }
#pragma acc serial present(grid [0:1])
        grid->out[N - 1] += global_values[N - 1];
    }
    CHECK_EACH(i, N, grid->out[i] == 2 * i + i * 3 % N + 1 + (i == N - 1) * (N + 1));
    free(global_values);
    free(grid->in);
    free(grid->out);
}

// Each colour reads the other's points, in rows that other devices write.
static void red_black(int n, int m)
{
    int *u = counting(n * m), *plain = counting(n * m);
#pragma acc data copy(u [0:n * m])
    for (int sweep = 0; sweep < 6; sweep++) {
#pragma ferry spread
#pragma acc parallel loop
        for (int i = 1; i < n - 1; i++)
            for (int j = 0; j < m; j++)
                if ((i + j) % 2 == sweep % 2)
                    u[i * m + j] = (u[(i - 1) * m + j] * 3 + u[(i + 1) * m + j]) % 1009;
        for (int k = m; k < (n - 1) * m; k++)
            if ((k / m + k % m) % 2 == sweep % 2)
                plain[k] = (plain[k - m] * 3 + plain[k + m]) % 1009;
    }
    CHECK_EACH(k, n * m, u[k] == plain[k]);
    free(u);
    free(plain);
}

int main(void)
{
    int *a = counting(N);
#pragma acc data copy(a [0:N])
    {
        updates_and_ordinary_regions(a);
        mirror_with_globals(a);
        through_a_stored_pointer(a);
        through_an_escaped_address(a);
    }
    CHECK_EACH(i, N, a[i] == (i < N - 1 ? 2 * i + 2 : -3));
    behind_attached_pointers(&(struct grid){N, counting(N), counting(N)});
    red_black(61, 37);
    free(a);
}
