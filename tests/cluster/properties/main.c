/* usage: properties SEED CASES */
#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

int ranks, me;

static unsigned long state;
static long seed, trial;

long draw(long least, long most)
{
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return least + (long)((state >> 33) % (unsigned long)(most - least + 1));
}

void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "seed %ld, case %ld, rank %d of %d: it is not true that %s\n", seed, trial, me, ranks, what);
    exit(1);
}

int main(int argc, char **argv)
{
    ranks = xmp_all_num_nodes();
    me = xmpc_all_node_num();
    require(argc == 3 && ranks <= MOST_RANKS, "there are two arguments, and few ranks");
    seed = strtol(argv[1], NULL, 10);
    for (long cases = strtol(argv[2], NULL, 10); trial < cases; trial++) {
        state = (unsigned long)(seed << 32 | trial) * 0x9e3779b97f4a7c15UL;
        check_layout();
        check_shadows();
        check_gmove();
    }
    return 0;
}
