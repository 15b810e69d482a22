/* What the tests of XcalableMP's language share. */
#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

#define EXPECT(condition)                                                                                    \
    ((condition) ? (void)0                                                                                   \
                 : (fprintf(stderr, "%s:%d: in %s on node %d: not true: %s\n", __FILE__, __LINE__, __func__, \
                            xmpc_all_node_num(), #condition),                                                \
                    exit(1)))

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define XMP(...) PRAGMA(xmp __VA_ARGS__)

enum { MOST_NODES = 8 };

/* Sizes for gblock that add up to `extent`. Every third node gets nothing. */
static inline void fill_uneven(int *sizes, int nodes, int extent)
{
    for (int node = 0; node < nodes; node++) {
        sizes[node] = node == nodes - 1 ? extent : node % 3 == 1 ? 0 : extent / 3;
        extent -= sizes[node];
    }
}
