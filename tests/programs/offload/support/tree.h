#ifndef TREE_H
#define TREE_H

#pragma offload_attribute(push, _Cilk_shared)
typedef struct tree {
    int key;
    struct tree *child[2];
} tree;

extern tree *root;
extern int probes[];
int depth_of(int key);
int team_size(void);
#pragma offload_attribute(pop)

void insert(int key);

#endif
