/* bandwidth.c: the most bytes a second that a device's memory can move. A GPU states it. A CPU's is measured. */
#include "device/device.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

enum { ARRAY_BYTES = 64 << 20, PIECE_BYTES = 1 << 20, ROUNDS = 3 };

/* The best of a few copies by all cores, between arrays that are larger than most caches. The first round maps them. */
static double measure_host(void)
{
    char *from = malloc(ARRAY_BYTES), *to = malloc(ARRAY_BYTES);
    double best = 0;
    for (int round = 0; round <= ROUNDS && from && to; round++) {
        uint64_t start = ferry_events_now();
#pragma omp parallel for schedule(static)
        for (long at = 0; at < ARRAY_BYTES; at += PIECE_BYTES) {
            if (!round)
                memset(from + at, 1, PIECE_BYTES);
            memcpy(to + at, from + at, PIECE_BYTES);
            __asm__ volatile("" : : "r"(to) : "memory");
        }
        double rate = 2e9 * ARRAY_BYTES / (double)(ferry_events_now() - start);
        best = rate > best ? rate : best;
    }
    free(from);
    free(to);
    return best;
}

double ferry_bandwidth_of(const char *label)
{
    static double host = -1;
    const ferry_machine *machine = ferry_machine_get();
    for (int i = 0; i <= machine->accelerators; i++) {
        const ferry_device_info *info = &machine->devices[i]->info;
        if (strcmp(machine->devices[i]->label, label) != 0)
            continue;
        if (info->is_gpu) /* two transfers in each cycle */
            return 2e3 * info->memory_clock_khz * info->memory_bus_bits / 8;
        return host = host < 0 ? measure_host() : host;
    }
    return 0;
}
