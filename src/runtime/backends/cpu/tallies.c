/* tallies.c: a gang's own sums for a window of memory. The window opens at the first address that is added to, and
 * grows towards later ones while it stays within its budget. Additions outside it are atomic, until so many have missed
 * that it pays to move the window. */
#include "base/entry.h"
#include "base/status.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* In bytes. */
enum { GRAIN = 512, LARGEST_WINDOW = 8 << 20, BYTES_WORTH_A_MISS = 16 };

typedef struct ferry_tally {
    ferry_size low, span, shift; /* in the order of FERRY_TALLY_LOW and the rest */
    int type;
    size_t gang, gangs, budget, missed;
    void *buffer; /* with room for the window to grow either way */
} ferry_tally;

typedef union number {
    uint64_t wide;
    double as_double;
} number;

static size_t size_of(int type)
{
    return type == FERRY_TALLY_INT || type == FERRY_TALLY_FLOAT ? 4 : 8;
}

/* Adding -0 changes no real. */
static number nothing(int type)
{
    return type == FERRY_TALLY_FLOAT    ? (number){.wide = UINT64_C(0x8000000080000000)}
           : type == FERRY_TALLY_DOUBLE ? (number){.as_double = -0.0}
                                        : (number){.wide = 0};
}

static void add_atomically(int type, void *to, const void *amount)
{
    if (type == FERRY_TALLY_INT) {
        __atomic_fetch_add((uint32_t *)to, *(const uint32_t *)amount, __ATOMIC_RELAXED);
    } else if (type == FERRY_TALLY_LONG) {
        __atomic_fetch_add((uint64_t *)to, *(const uint64_t *)amount, __ATOMIC_RELAXED);
    } else if (type == FERRY_TALLY_FLOAT) {
#pragma omp atomic
        *(float *)to += *(const float *)amount;
    } else {
#pragma omp atomic
        *(double *)to += *(const double *)amount;
    }
}

static void *at(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr): a window spans objects
}

/* Gangs start at different places, so that they do not fight over each cache line. */
static void flush(const ferry_tally *tally)
{
    number none = nothing(tally->type);
    const void *empty = &none;
    size_t size = size_of(tally->type), start = tally->span / GRAIN * tally->gang / tally->gangs * GRAIN;
    for (size_t done = 0; done < tally->span; done += size) {
        uintptr_t address = tally->low + (start + done < tally->span ? start + done : start + done - tally->span);
        const void *sum = at(address + tally->shift);
        if (size == 4 ? memcmp(sum, empty, 4) != 0 : memcmp(sum, empty, 8) != 0)
            add_atomically(tally->type, at(address), sum);
    }
}

static void clear(const ferry_tally *tally, uintptr_t from, uintptr_t to)
{
    number none = nothing(tally->type);
    for (; from < to; from += sizeof none)
        memcpy(at(from + tally->shift), &none, sizeof none);
}

FERRY_API ferry_size *ferry_tally_begin(long type, long gang, long gangs, long additions)
{
    ferry_tally *tally = ferry_new(sizeof *tally);
    size_t most = LARGEST_WINDOW / size_of((int)type), wanted = (size_t)additions < most ? (size_t)additions : most;
    *tally = (ferry_tally){.type = (int)type,
                           .gang = (size_t)gang,
                           .gangs = (size_t)gangs,
                           .budget = (wanted * size_of((int)type) / GRAIN + 1) * GRAIN};
    tally->buffer = malloc(2 * tally->budget);
    return &tally->low;
}

FERRY_API void ferry_tally_miss(ferry_size *words, void *address, const void *amount)
{
    ferry_tally *tally = (ferry_tally *)words;
    uintptr_t grain = (uintptr_t)address / GRAIN * GRAIN;
    if (!tally->span || tally->missed * BYTES_WORTH_A_MISS > tally->budget) {
        flush(tally);
        tally->low = grain;
        tally->span = tally->missed = 0;
        tally->shift = (uintptr_t)tally->buffer + tally->budget - grain;
    }
    uintptr_t end = tally->low + tally->span;
    uintptr_t low = grain < tally->low ? grain : tally->low, high = grain < end ? end : grain + GRAIN;
    if (tally->buffer && high - low <= tally->budget) {
        clear(tally, low, tally->low);
        clear(tally, end, high);
        tally->low = low;
        tally->span = high - low;
    } else {
        tally->missed++;
    }
    add_atomically(tally->type, address, amount);
}

FERRY_API void ferry_tally_end(ferry_size *words)
{
    ferry_tally *tally = (ferry_tally *)words;
    flush(tally);
    free(tally->buffer);
    free(tally);
}
