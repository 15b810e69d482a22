/* range_map.h: records in order of their ranges, with every operation logarithmic.
 * A range is a member of the record that it indexes, and the set allocates nothing. The caller locks. */
#ifndef FERRY_RANGE_MAP_H
#define FERRY_RANGE_MAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct ferry_range {
    uintptr_t begin, end; /* ordered by `begin`, which several may share */
    struct ferry_range *left, *right;
} ferry_range;

typedef struct ferry_range_map {
    ferry_range *root;
} ferry_range_map;

void ferry_range_map_insert(ferry_range_map *set, ferry_range *range);
void ferry_range_map_remove(ferry_range_map *set, ferry_range *range);

/* Each of these gives null if there is no such range. */
ferry_range *ferry_range_map_at_or_before(const ferry_range_map *set, uintptr_t key);
ferry_range *ferry_range_map_at_or_after(const ferry_range_map *set, uintptr_t key);
ferry_range *ferry_range_map_next(const ferry_range_map *set, const ferry_range *range);
/* The first that shares a value with [begin, end), in a set whose ranges are disjoint. */
ferry_range *ferry_range_map_overlap(const ferry_range_map *set, uintptr_t begin, uintptr_t end);

static inline void *ferry_range_owner(ferry_range *range, size_t offset)
{
    return range ? (char *)range - offset : NULL;
}

/* The record of `type` whose `member` is `range`; null for null. */
#define FERRY_OWNER(range, type, member) ((type *)ferry_range_owner(range, offsetof(type, member)))

#endif
