#include "base/intervals.h"

#include "base/entry.h"

#include <stdlib.h>
#include <string.h>

ferry_interval ferry_interval_hull(ferry_interval a, ferry_interval b)
{
    if (!ferry_interval_bytes(a) || !ferry_interval_bytes(b))
        return ferry_interval_bytes(a) ? a : b;
    return (ferry_interval){a.begin < b.begin ? a.begin : b.begin, a.end > b.end ? a.end : b.end};
}

/* The first run that ends at or after `address`. */
static size_t first_reaching(const ferry_intervals *set, uintptr_t address)
{
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->runs[middle].end < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Puts `count` runs, which are at most one more, in place of those from `first` up to `stop`. */
static void splice(ferry_intervals *set, size_t first, size_t stop, const ferry_interval *runs, size_t count)
{
    if (!set->runs || count > stop - first)
        set->runs = ferry_grow(set->runs, set->count, sizeof *runs);
    memmove(set->runs + first + count, set->runs + stop, (set->count - stop) * sizeof *runs);
    memcpy(set->runs + first, runs, count * sizeof *runs);
    set->count += count - (stop - first);
}

void ferry_intervals_add(ferry_intervals *set, ferry_interval run)
{
    if (!ferry_interval_bytes(run))
        return;
    size_t first = first_reaching(set, run.begin);
    size_t stop = first;
    while (stop < set->count && set->runs[stop].begin <= run.end)
        run = ferry_interval_hull(run, set->runs[stop++]);
    splice(set, first, stop, &run, 1);
}

void ferry_intervals_remove(ferry_intervals *set, ferry_interval run)
{
    if (!ferry_interval_bytes(run))
        return;
    size_t first = first_reaching(set, run.begin + 1);
    size_t stop = first;
    while (stop < set->count && set->runs[stop].begin < run.end)
        stop++;
    if (first == stop)
        return;
    ferry_interval kept[2];
    size_t count = 0;
    if (set->runs[first].begin < run.begin)
        kept[count++] = (ferry_interval){set->runs[first].begin, run.begin};
    if (set->runs[stop - 1].end > run.end)
        kept[count++] = (ferry_interval){run.end, set->runs[stop - 1].end};
    splice(set, first, stop, kept, count);
}

void ferry_intervals_add_all(ferry_intervals *set, const ferry_intervals *more)
{
    FERRY_EACH_INTERVAL(run, more)
        ferry_intervals_add(set, *run);
}

void ferry_intervals_remove_all(ferry_intervals *set, const ferry_intervals *less)
{
    FERRY_EACH_INTERVAL(run, less)
        ferry_intervals_remove(set, *run);
}

void ferry_intervals_add_common(ferry_intervals *set, const ferry_intervals *a, const ferry_intervals *b)
{
    FERRY_EACH_INTERVAL(run, a)
        for (size_t i = first_reaching(b, run->begin); i < b->count && b->runs[i].begin < run->end; i++)
            ferry_intervals_add(set, ferry_interval_common(*run, b->runs[i]));
}

void ferry_intervals_clear(ferry_intervals *set)
{
    free(set->runs);
    *set = (ferry_intervals){0};
}
