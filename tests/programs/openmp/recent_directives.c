// Directives of OpenMP 5.0 to 6.0 that order loops, shape arrays, choose variants and hand devices to other code.
// devices: host sim cpu cuda
// warns: warning: nearly done
// accused: the host reads grid[1], which is stale
#include "../support/check.h"

#include <omp.h>

enum { N = 60 };

static void scans(void)
{
    int before[N], through[N], powers[20], count = 0, sum = 5, power = 1;
#pragma omp target parallel for reduction(inscan, + : count) map(from : before)
    for (int i = 0; i < N; i++) {
        before[i] = count;
#pragma omp scan exclusive(count)
        count += i % 2;
    }
#pragma omp target parallel num_threads(3) map(sum, through) default(none) shared(sum, through)
#pragma omp for reduction(inscan, + : sum)
    for (int i = 0; i < N; i++) {
        sum = i;
#pragma omp scan inclusive(sum)
        through[i] = sum;
    }
    CHECK_EACH(i, N, before[i] == i / 2 && through[i] == 5 + i * (i + 1) / 2);
#pragma omp target teams distribute parallel for induction(step(2), * : power) num_teams(2)
    for (int i = 0; i < 20; i++) {
        powers[i] = power;
        power *= 2;
    }
    CHECK(count == N / 2 && sum == through[N - 1] && powers[19] == 1 << 19 && power == 1 << 20);
}

static int own;
#pragma omp groupprivate(own)

static void orders(int defers)
{
    int turns[4][5], teams[3], touched = 0;
#pragma omp target_data map(from : turns)
#pragma omp target nowait(defers)
    {
        int turn = 0;
#pragma omp interchange
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 5; j++)
                turns[i][j] = turn++;
#pragma omp reverse
        for (int j = 0; j < 5; j += 2)
            turns[0][j] = turn++;
    }
    CHECK(turns[3][0] == 3 && turns[1][2] == 9 && turns[0][4] == 20 && turns[0][0] == 22);
#pragma omp target teams num_teams(3)
    {
        own = omp_get_team_num();
#pragma omp parallel num_threads(2)
#pragma omp masked
        teams[omp_get_team_num()] = own;
    }
    CHECK_EACH(i, 3, teams[i] == i);
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : touched)
    for (int i = 0; i < 8; i++)
        for (int j = 5; j < 0; j--)
            touched++;
    CHECK(!touched);
}

static void shapes(int rows, int columns)
{
    int *grid = zeroed(N, sizeof *grid);
#pragma omp target data map(to : grid [0:N])
    {
#pragma omp target map(grid[:])
        for (int i = 0; i < N; i++)
            grid[i] = i;
#pragma omp target update from((([rows][columns])grid)[0:rows][2])
    }
    int is_apart = omp_get_num_devices() && !omp_target_is_present(grid, 0);
    CHECK_EACH(i, N, grid[i] == (i % columns == 2 || !is_apart ? i : 0));
    free(grid);
}

static void members_share_a_count(void)
{
    struct {
        int a, between[8], b;
    } s = {.a = 1, .b = 2};
    int device = omp_get_default_device(), is_apart = !omp_target_is_present(&s, device);
#pragma omp target enter data map(to : s.a, s.b)
#pragma omp target enter data map(to : s.a)
#pragma omp target exit data map(release : s.b)
    CHECK(omp_target_is_present(&s.b, device));
#pragma omp target exit data map(release : s.b)
    CHECK(omp_target_is_present(&s.a, device) != is_apart);
}

static int place(void)
{
    return 1;
}
#ifdef _OPENMP
#pragma omp begin declare variant match(device = {kind(nohost)})
static int place(void)
{
    return 2;
}
#pragma omp end declare variant
#pragma omp begin declare variant match(device = {arch(elsewhere)})
static int place(void)
{
    return only_that_machine_has_this();
}
#pragma omp end declare variant
#endif

static int fill_there(int value, int *data)
{
#pragma omp target is_device_ptr(data)
    *data = value;
    return 1;
}

#pragma omp declare variant(fill_there) match(construct = {dispatch}) adjust_args(need_device_ptr : data)
static int fill(int value, int *data)
{
    *data = -value;
    return 0;
}

static void variants(void)
{
    int there = 0, value = 0, was_variant = 0, device = omp_get_default_device();
#pragma omp target map(there)
    there = place();
    CHECK(place() == 1 && there == (omp_get_num_devices() ? 2 : 1));
#pragma omp target data map(value)
    {
#pragma omp dispatch device(device)
        was_variant = fill(7, &value);
    }
    CHECK(was_variant && value == 7);
#pragma omp dispatch novariants(value == 7)
    fill(3, &value);
    CHECK(value == -3);

    omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object) depend(inout : value)
    int code = 0;
    void *stream = omp_get_interop_ptr(object, omp_ipr_targetsync, &code);
    CHECK(object ? stream && omp_get_interop_int(object, omp_ipr_fr_id, NULL) == omp_ifr_cuda : code == omp_irc_empty);
#pragma omp interop use(object)
#pragma omp interop destroy(object)
    CHECK(object == omp_interop_none);
}

int main(void)
{
    scans();
    orders(1);
    shapes(6, 10);
    members_share_a_count();
    variants();
#pragma omp target
    {
#pragma omp error at(execution) severity(warning) message("nearly done")
    }
}
