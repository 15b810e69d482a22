// Intel's data clauses, on devices whose memory is their own.
// devices: sim opencl cuda
#include "../support/check.h"

#include <ferry.h>
#include <offload.h>

#define ALLOC alloc_if(1) free_if(0)
#define REUSE alloc_if(0) free_if(0)
#define FREE alloc_if(0) free_if(1)

enum { N = 64 };

__declspec(target(mic)) int calls = 10;
int *table __attribute__((target(mic)));

#pragma offload_attribute(push, target(mic))
static int count_call(void)
{
    return ++calls;
}

static int look_up(int i)
{
    return table[i];
}
#pragma offload_attribute(pop)

static void directions(void)
{
    int *in = counting(N), *out = counting(N), *both = counting(N), whole[N] = {0};
    int length = N, sent = 1, received = 0, unlisted = 5;
#pragma offload target(mic : 7) in(in : length(length)), out(out [0:N]) inout(both : length(N)) in(sent)out(received)
    {
        for (int i = 0; i < length; i++) {
            out[i] = 2 * in[i];
            both[i] += in[i]++;
            whole[i] = i;
        }
        received = ++sent;
        unlisted++;
    }
    ferry_accept_stale(in, N * sizeof *in);
    ferry_accept_stale(&sent, sizeof sent);
    CHECK_EACH(i, N, in[i] == i && out[i] == 2 * i && both[i] == 2 * i && whole[i] == i);
    CHECK(sent == 1 && received == 2 && unlisted == 6);
}

static void retained_blocks(void)
{
    int *a = counting(N), *middle = a + 10, seen = 0;
#pragma offload_transfer target(mic) in(a : length(N) ALLOC)
    a[10] = -1;
    ferry_accept_stale(middle, sizeof *a);
#pragma offload target(mic) in(middle : length(0) REUSE)
    seen = middle[0];
    CHECK(seen == 10);
#pragma offload target(mic) in(a [10:1] : REUSE)
    seen = a[10];
    CHECK(seen == -1);

    /* A second allocation adds a reference, so the block outlives this region. */
#pragma offload target(mic) in(a : length(N))
    a[0] = 42;
#pragma offload target(mic) nocopy(a)
    a[1] = a[0] + 1;
#pragma offload target(mic) if (seen > 0) nocopy(a : length(N) FREE)
    a[2] = -2;
    ferry_accept_stale(a, 3 * sizeof *a);
    CHECK(a[0] == 0 && a[2] == -2);
#pragma offload_transfer target(mic) out(a : length(3) REUSE)
    CHECK(a[0] == 42 && a[1] == 43 && a[2] == 2);
#pragma offload_transfer target(mic) nocopy(a : length(0) FREE)
    CHECK(!omp_target_is_present(a, 0));
}

static void globals(void)
{
    int seen = 0;
    calls = 0;
    ferry_accept_stale(&calls, sizeof calls);
    table = counting(N);
#pragma offload_transfer target(mic) in(table : length(N) ALLOC)
    table[5] = 0;
    ferry_accept_stale(&table[5], sizeof *table);
    for (int round = 0; round < 2; round++) {
#pragma offload target(mic)
        seen = count_call() + look_up(5);
    }
    ferry_accept_stale(&calls, sizeof calls);
    CHECK(seen == 17 && calls == 0);
#pragma offload target(mic)
    seen = calls + 0, count_call();
    CHECK(seen == 0 && calls == 1);
#pragma offload_transfer target(mic) nocopy(table : FREE)
}

static void lasting_locals(void)
{
    int history[4] = {-1}, count = -1, sum = 0;
    for (int round = 1; round <= 4; round++) {
#pragma offload target(mic) nocopy(history, count)
        history[count++] = round;
    }
    ferry_accept_stale(history, sizeof history);
    ferry_accept_stale(&count, sizeof count);
    CHECK(history[0] == -1 && count == -1 && !omp_target_is_present(history, 0));
#pragma offload target(mic) nocopy(history) out(count)
    sum = history[0] + history[3] + count;
    CHECK(sum == 9 && count == 4);
}

static void members_and_boxes(void)
{
    struct {
        int count, *values;
    } list = {N, counting(N)};
    int *values = list.values, grid[4][4] = {{0}};
#pragma offload target(mic) inout(list.values : length(list.count)) out(grid [1:2] [1:2])
    for (int i = 0; i < list.count; i++)
        grid[1 + i % 2][1 + i / 2 % 2] = list.values[i] += 1;
    CHECK(list.values == values && values[N - 1] == N);
    CHECK(grid[1][1] == N - 3 && grid[2][2] == N && grid[1][3] == 0 && grid[2][0] == 0);
}

static void placement(void)
{
    int *a = counting(N), *b = zeroed(N, sizeof *b), c[N] = {0};
    unsigned long address = 1;
#pragma offload target(mic) in(a [8:4] : into(b [20:4]) alloc(b [16:16]) align(4096) ALLOC)
    {
        address = (unsigned long)&b[16];
        b[24] = b[20];
    }
#pragma offload target(mic) in(b : length(0) REUSE)
    b[24] += b[23];
#pragma offload_transfer target(mic) out(b [23:2] : into(c [1:2]) FREE)
    CHECK(address % 4096 == 0 && b[20] == 0 && c[1] == 11 && c[2] == 19);

    int *remote = NULL;
#pragma offload_transfer target(mic) nocopy(remote : length(N) targetptr ALLOC)
    CHECK(remote != NULL);
#pragma offload target(mic) in(a [0:N] : into(remote [0:N]) targetptr REUSE)
    remote[0] = remote[N - 1] + 1;
#pragma offload_transfer target(mic) out(remote [0:N] : into(b [0:N]) targetptr FREE)
    CHECK(b[0] == N && b[1] == 1);
}

static void statuses(void)
{
    _Offload_status status = OFFLOAD_STATUS_INITIALIZER;
    int *a = counting(N), where = 0;
#pragma offload target(mic) status(status) in(a : length(N))out(where)
    where = _Offload_get_device_number();
    CHECK(status.result == OFFLOAD_SUCCESS && status.device_number == 0 && where == 0);
    CHECK(status.data_sent == N * sizeof *a && status.data_received == sizeof where);
#pragma offload target(mic) status(status) if (where)
    where = _Offload_get_device_number();
    CHECK(status.result == OFFLOAD_DISABLED && where == -1);
}

int main(void)
{
    CHECK(_Offload_number_of_devices() > 0 && _Offload_get_device_number() == -1);
    directions();
    retained_blocks();
    globals();
    lasting_locals();
    members_and_boxes();
    placement();
    statuses();
    return 0;
}
