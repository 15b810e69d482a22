// Aligned arrays of every kind of storage, coarrays, and plain MPI beside them.
// ranks: 1 3
// devices: sim
// with: language_grid.c
#include "support/language.h"
#include "support/language_grid.h"

typedef int row[N];
struct particle {
    int id;
    double place[2];
};
struct fields {
    int scale, mass[N];
};
#pragma xmp align fields.mass[i] with fixed[i]

static row typed;
static struct particle particles[N];
static struct fields left, right;
#pragma xmp align[i] with fixed[i] ::typed, particles

static int counter : [*], ring[6] : [*], table[3][4] : [1][*];
static xmp_lock_t guard : [*];

static int count_calls(void)
{
    static int calls[N];
#pragma xmp align calls[i] with fixed[i]
    int total = 0;
#pragma xmp loop on fixed[i] reduction(+ : total)
    for (int i = 0; i < N; i++)
        total += ++calls[i];
    return total;
}

static void check_arrays(void)
{
    double sum = 0;
    fill_shared(9);
    EXPECT(sum_column(grid, 2) == 78);
    grid [-1:1][:] = 42;
    EXPECT(xmpc_node_num() > 0 || grid[-1][1] == 42);
#pragma xmp loop on late[i] reduction(+ : sum)
    for (int i = 0; i < 9; i++)
        sum += grown[i][1];
    EXPECT(sum == 18);
    free(grown);
    for (int round = 1; round <= 2; round++) {
        int *fresh, own = 0;
        fresh = (int *)xmp_malloc(xmp_desc_of(fresh), N);
#pragma xmp align fresh[i] with fixed[i]
#pragma xmp loop on fixed[i]
        for (int i = 0; i < N; i++) {
            typed[i] = particles[i].id = fresh[i] = i * round;
            left.mass[i] = 1, right.mass[i] = 2;
            EXPECT(&typed[i] == typed + own++ && left.mass[i] == 1 && particles[i].id == i * round);
        }
        EXPECT(sizeof typed == own * sizeof(int) && count_calls() == N * round);
    }
#pragma xmp barrier
#pragma xmp task on p[0]
    {
        int all[N];
#pragma xmp gmove in
        all[:] = typed[:];
        EXPECT(all[1] == 2 && all[N - 1] == 2 * (N - 1));
    }
#pragma xmp barrier
}

/* Only the device has these values, and another unit's function reads them. */
static void check_routine(void)
{
    double sum = 0;
#pragma acc data create(grid)
    {
#pragma xmp loop on fixed[i]
#pragma omp target teams loop
        for (int i = 0; i < N; i++)
            grid[i][:] = 5;
#pragma xmp loop on fixed[i] reduction(+ : sum)
#pragma acc parallel loop reduction(+ : sum)
        for (int i = 0; i < N; i++)
            sum += row_total(i);
    }
    EXPECT(sum == 15 * N);
}

static void check_coarrays(int me, int images)
{
    const int next = (me + 1) % images, previous = (me + images - 1) % images;
    const double halves[3] = {2.5, 4.5, 6.5};
    ring [0:3:2] : [next] = me;
    ring [1:3:2] : [next] = 2 * halves[:];
    table[1][:] : [0][next] = ring [0:4] : [next] + 1;
    table[2][0] : [0][next] = 7;
    table[2][0] : [0][next] *= 3;
    xmp_sync_all(NULL);
    EXPECT(ring[4] == previous && ring[5] == 13 && table[1][2] == previous + 1 && table[1][3] == 10 &&
           table[2][0] == 21);
    EXPECT(ring[0] : [next] + ring[1] : [previous] == me + 5);
#pragma xmp lock(guard : [0])
counter:
    [0]++;
#pragma xmp unlock(guard : [0])
#pragma xmp post(p[0], me)
    for (int image = images - 1; image >= 0 && me == 0; image--) {
#pragma xmp wait(p[image], image)
    }
    EXPECT(me != 0 || counter == images);
    xmp_sync_all(NULL);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    EXPECT(rank == xmpc_all_node_num());
    check_arrays();
    check_routine();
    check_coarrays(xmpc_this_image(), xmp_num_images());
    MPI_Finalize();
    return 0;
}
