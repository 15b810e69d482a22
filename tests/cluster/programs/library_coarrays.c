// Puts and gets between every kind of memory, locks, and the ways for images to wait for each other.
// ranks: 0 2 3
// devices: host sim opencl
// mpi: openmpi mpich
// launches: none
#include "support/language.h"

// clang-format off
int grid[4][6]:[*], total:[*], flag:[*];
xmp_lock_t guard:[*];
#pragma acc declare create(grid)
#pragma xmp nodes p[*]

static int me, right, left;

static int value(int image, int i, int j)
{
    return 100 * image + 10 * i + j;
}

static void reset(void)
{
    xmp_sync_all(NULL);
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 6; j++)
            grid[i][j] = value(me, i, j);
#pragma acc update device(grid)
    xmp_sync_all(NULL);
}

static void host_sections(void)
{
    int got[2][3], same[3];
    reset();
    got[:][:] = grid[3:2:-2][1:3:2]:[right];
    same[:] = grid[1][2]:[left];
    xmp_sync_all(NULL);
    grid[0][5:3:-1]:[right] = got[1][:];
    grid[2:2][0]:[right] = me;
    xmp_sync_images_all(NULL);
    for (int j = 0; j < 3; j++) {
        EXPECT(got[0][j] == value(right, 3, 1 + 2 * j) && got[1][j] == value(right, 1, 1 + 2 * j));
        EXPECT(same[j] == value(left, 1, 2));
        EXPECT(grid[0][5 - j] == value(me, 1, 1 + 2 * j));
    }
    EXPECT(grid[2][0] == left && grid[3][0] == left && grid[1][0] == value(me, 1, 0));
}

static void device_sections(void)
{
    int got[4];
    reset();
#pragma acc host_data use_device(grid)
    {
        got[:] = grid[:][1]:[right];
        grid[:][4]:[right] = grid[3:4:-1][2];
    }
    xmp_sync_all(NULL);
#pragma acc update self(grid)
    for (int i = 0; i < 4; i++)
        EXPECT(got[i] == value(right, i, 1) && grid[i][4] == value(left, 3 - i, 2) && grid[i][5] == value(me, i, 5));
}

// Image 0 already waits in the pair's first collective when image 1 asks for its device memory.
static void device_get_before_a_new_group(void)
{
    int got = -1;
    reset();
    if (me == 0) {
#pragma xmp post (p[1], 0)
    } else if (me == 1) {
#pragma xmp wait (p[0], 0)
#pragma acc host_data use_device(grid)
        got = grid[2][3]:[0];
    }
#pragma xmp bcast (got) from p[1] on p[0:2]
    EXPECT(me > 1 || got == value(0, 2, 3));
}

static void locks(void)
{
    int status = -1, acquired = -1;
    for (int turn = 0; turn < 5; turn++) {
#pragma xmp lock (guard:[0])
        total:[0] = total:[0] + 1;
#pragma xmp unlock (guard:[0])
    }
    xmp_sync_all(NULL);
    EXPECT(total:[0] == 5 * xmp_num_images());

#pragma xmp unlock (guard:[me]) stat(status)
    EXPECT(status == XMP_STAT_UNLOCKED);
#pragma xmp lock (guard:[me])
    xmp_sync_all(NULL);
#pragma xmp lock (guard:[right]) acquired_lock(acquired) stat(status)
    EXPECT(!acquired && status == (right == me ? XMP_STAT_LOCKED : XMP_STAT_SUCCESS));
#pragma xmp unlock (guard:[right]) stat(status)
    EXPECT(status == (right == me ? XMP_STAT_SUCCESS : XMP_STAT_LOCKED_OTHER_IMAGE));
}

static void posts_in_any_order(void)
{
    reset();
    for (int tag = 0; tag < 3; tag++) {
        grid[tag][0]:[right] = -tag;
#pragma xmp post (p[right], tag)
    }
    for (int tag = 2; tag > 0; tag--) {
#pragma xmp wait (p[left], tag)
        EXPECT(grid[tag][0] == -tag);
    }
#pragma xmp wait
    EXPECT(grid[0][0] == 0);
}

static void atomics(void)
{
    int seen = 0;
    xmp_atomic_define(flag:[right], me + 1);
    while (!seen)
        xmp_atomic_ref(&seen, flag);
    EXPECT(seen == left + 1);
    xmp_atomic_ref(&seen, flag:[right]);
    EXPECT(seen == me + 1);
}
// clang-format on

int main(void)
{
    me = xmpc_this_image();
    right = (me + 1) % xmp_num_images();
    left = (me + xmp_num_images() - 1) % xmp_num_images();
    host_sections();
    device_sections();
    if (xmp_num_images() > 2)
        device_get_before_a_new_group();
    locks();
    posts_in_any_order();
    atomics();
#pragma xmp post(p[right], 9) // nobody waits for it, and the job must end all the same
}
