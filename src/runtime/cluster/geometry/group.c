#include "cluster/geometry/group.h"

#include <uthash.h>

struct member {
    int rank, index;
};

struct subset {
    ferry_group group;
    struct member *by_rank;
    UT_hash_handle hh;
};

int ferry_job_rank, ferry_job_size;

static struct subset *subsets;
static FERRY_LIST(ferry_group *) tasks;

ferry_group *ferry_group_of_all(void)
{
    static ferry_group all;
    all.size = ferry_job_size;
    return &all;
}

static int compare_members(const void *left, const void *right)
{
    return ((const struct member *)left)->rank - ((const struct member *)right)->rank;
}

static bool is_whole_job(const int *ranks, int count)
{
    int same = 0;
    while (same < count && ranks[same] == same)
        same++;
    return same == ferry_job_size;
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): uthash's macros
ferry_group *ferry_group_of(const int *ranks, int count)
{
    if (is_whole_job(ranks, count))
        return ferry_group_of_all();
    size_t bytes = (size_t)count * sizeof *ranks;
    struct subset *subset = NULL;
    HASH_FIND(hh, subsets, ranks, bytes, subset);
    if (subset)
        return &subset->group;

    subset = ferry_new(sizeof *subset);
    subset->group = (ferry_group){.size = count, .ranks = ferry_duplicate(ranks, bytes)};
    subset->by_rank = ferry_new((size_t)count * sizeof *subset->by_rank);
    for (int i = 0; i < count; i++)
        subset->by_rank[i] = (struct member){ranks[i], i};
    qsort(subset->by_rank, (size_t)count, sizeof *subset->by_rank, compare_members);
    HASH_ADD_KEYPTR(hh, subsets, subset->group.ranks, bytes, subset);
    return &subset->group;
}

int ferry_group_index(const ferry_group *group, int rank)
{
    if (!group->ranks)
        return rank;
    const struct member *found = bsearch(&(struct member){.rank = rank}, ((const struct subset *)group)->by_rank,
                                         (size_t)group->size, sizeof *found, compare_members);
    return found ? found->index : -1;
}

bool ferry_group_contains(const ferry_group *group, const ferry_group *part)
{
    if (group == part || !group->ranks)
        return true;
    for (int i = 0; i < part->size; i++)
        if (ferry_group_index(group, ferry_group_rank(part, i)) < 0)
            return false;
    return true;
}

ferry_group *ferry_executing(void)
{
    return tasks.count ? tasks.items[tasks.count - 1] : ferry_group_of_all();
}

void ferry_executing_push(ferry_group *group)
{
    FERRY_PUSH(tasks, group);
}

void ferry_executing_pop(void)
{
    tasks.count--;
}
