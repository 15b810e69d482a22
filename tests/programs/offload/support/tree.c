#include "tree.h"

#include <offload.h>

_Cilk_shared int probes[2] = {100};
tree _Cilk_shared *_Cilk_shared root;

int depth_of(int key)
{
    int depth = 0;
    for (const tree *node = root; node->key != key; node = node->child[key > node->key])
        depth++;
    probes[0] += depth;
    return depth;
}

int team_size(void)
{
    int size = 0;
#pragma omp parallel for num_threads(2) reduction(max : size)
    for (int i = 0; i < 8; i++)
        size = omp_get_num_threads();
    return size;
}

void insert(int key)
{
    tree **link = &root;
    while (*link)
        link = &(*link)->child[key > (*link)->key];
    *link = _Offload_shared_malloc(sizeof **link);
    **link = (tree){.key = key};
}
