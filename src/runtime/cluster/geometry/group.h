/* group.h: ordered sets of the job's ranks, and the stack of executing sets.
 * Equal sets are one object, which lives as long as the process. Nothing in this folder calls MPI. */
#ifndef FERRY_GROUP_H
#define FERRY_GROUP_H

#include "cluster/contract.h"

typedef struct ferry_group {
    int size;
    const int *ranks;   /* null if member i is rank i */
    void *communicator; /* see ferry_group_communicator */
    bool frees_communicator;
} ferry_group;

ferry_group *ferry_group_of_all(void);
ferry_group *ferry_group_of(const int *ranks, int count);

static inline int ferry_group_rank(const ferry_group *group, int index)
{
    return group->ranks ? group->ranks[index] : index;
}

/* -1 if the rank is not a member. */
int ferry_group_index(const ferry_group *group, int rank);
bool ferry_group_contains(const ferry_group *group, const ferry_group *part);

ferry_group *ferry_executing(void);
void ferry_executing_push(ferry_group *group);
void ferry_executing_pop(void);

#endif
