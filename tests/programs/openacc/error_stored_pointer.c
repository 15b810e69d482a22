// On sim, following a stored pointer that nothing mapped is an error, as on a GPU. Leaving it alone is none.
// devices: sim
// output: skipped
// fails: the region follows 'list->items', which points to host memory
#include "../support/check.h"

struct list {
    int count, *items;
};

static void clear_one(struct list *list, int i)
{
    list->items[i] = 0;
}

static void clear(struct list *list)
{
#pragma acc parallel loop copy(list [0:1])
    for (int i = 0; i < list->count; i++)
        clear_one(list, i);
}

int main(void)
{
    int items[4];
    struct list list = {0, items};
    clear(&list);
    CHECK(list.items == items);
    puts("skipped");
    list.count = 4;
    clear(&list);
}
