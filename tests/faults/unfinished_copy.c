// What `enter data copyin` does, in two halves: a thread has enqueued its copy, and then waits for it.
#include <ferry/abi.h>

static ferry_construct entering;

void begin_copyin(int *cell)
{
    static const ferry_site site = {.function = "enter data"};
    ferry_begin(&entering, &site, FERRY_DEVICE_ACC, FERRY_QUEUE_SYNC);
    ferry_add(&entering, &(ferry_item){.flags = FERRY_MAP_TO, .base = cell, .begin = cell, .bytes = sizeof *cell});
    ferry_enter(&entering);
}

void end_copyin(void)
{
    ferry_end(&entering);
}
