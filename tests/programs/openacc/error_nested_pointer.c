// On sim, a stored pointer that nothing mapped is found behind others that were.
// devices: sim
// output: attached
// fails: the region follows 'shelf->lists[1].items', which points to host memory
#include "../support/check.h"

struct shelf {
    struct list {
        int count, *items;
    } * lists;
};

static void clear(struct shelf *shelf)
{
#pragma acc parallel loop present(shelf [0:1])
    for (int i = 0; i < 4; i++)
        shelf->lists[1].items[i] = 0;
}

int main(void)
{
    struct list lists[2] = {{0}, {4, counting(4)}};
    struct shelf shelf = {lists};
#pragma acc data copyin(shelf, shelf.lists [0:2])
    {
#pragma acc data copy(lists[1].items [0:4])
        clear(&shelf);
        CHECK(lists[1].items[3] == 0);
        puts("attached");
        fflush(stdout);
        clear(&shelf);
    }
}
