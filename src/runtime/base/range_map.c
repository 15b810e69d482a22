/* ranges.c: a treap. A node's address breaks ties in the order, and its hash is the node's priority. */
#include "base/range_map.h"

#include <stdbool.h>

static uint64_t priority(const ferry_range *range)
{
    uint64_t hash = (uintptr_t)range * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
}

static bool precedes(const ferry_range *a, const ferry_range *b)
{
    return a->begin != b->begin ? a->begin < b->begin : (uintptr_t)a < (uintptr_t)b;
}

void ferry_range_map_insert(ferry_range_map *set, ferry_range *range)
{
    ferry_range **link = &set->root;
    while (*link && priority(*link) > priority(range))
        link = precedes(range, *link) ? &(*link)->left : &(*link)->right;

    /* Split the subtree that `range` displaces into its two children. */
    ferry_range *rest = *link;
    ferry_range **lower = &range->left;
    ferry_range **higher = &range->right;
    *link = range;
    while (rest) {
        if (precedes(rest, range)) {
            *lower = rest;
            lower = &rest->right;
            rest = rest->right;
        } else {
            *higher = rest;
            higher = &rest->left;
            rest = rest->left;
        }
    }
    *lower = *higher = NULL;
}

void ferry_range_map_remove(ferry_range_map *set, ferry_range *range)
{
    ferry_range **link = &set->root;
    while (*link != range)
        link = precedes(range, *link) ? &(*link)->left : &(*link)->right;

    /* Merge its two children in its place. */
    ferry_range *lower = range->left;
    ferry_range *higher = range->right;
    while (lower && higher) {
        if (priority(lower) > priority(higher)) {
            *link = lower;
            link = &lower->right;
            lower = lower->right;
        } else {
            *link = higher;
            link = &higher->left;
            higher = higher->left;
        }
    }
    *link = lower ? lower : higher;
}

ferry_range *ferry_range_map_at_or_before(const ferry_range_map *set, uintptr_t key)
{
    ferry_range *found = NULL;
    for (ferry_range *node = set->root; node; node = node->begin <= key ? node->right : node->left)
        if (node->begin <= key)
            found = node;
    return found;
}

ferry_range *ferry_range_map_at_or_after(const ferry_range_map *set, uintptr_t key)
{
    ferry_range *found = NULL;
    for (ferry_range *node = set->root; node; node = node->begin >= key ? node->left : node->right)
        if (node->begin >= key)
            found = node;
    return found;
}

ferry_range *ferry_range_map_next(const ferry_range_map *set, const ferry_range *range)
{
    ferry_range *found = NULL;
    for (ferry_range *node = set->root; node; node = precedes(range, node) ? node->left : node->right)
        if (precedes(range, node))
            found = node;
    return found;
}

ferry_range *ferry_range_map_overlap(const ferry_range_map *set, uintptr_t begin, uintptr_t end)
{
    if (begin >= end)
        return NULL;
    ferry_range *range = ferry_range_map_at_or_before(set, begin);
    if (range && range->end > begin)
        return range;
    range = ferry_range_map_at_or_after(set, begin);
    return range && range->begin < end ? range : NULL;
}
