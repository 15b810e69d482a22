/* tiles.h: the tiled versions of a kernel that is one nest. A variant runs one in place of the grid-stride loop, where
 * the launch is large enough and its arrays lie apart. The runtime then also chooses @tile_side. */
#ifndef FERRY_GPU_TILES_H
#define FERRY_GPU_TILES_H

#include "analysis/access.h"
#include "gpu/variants.h"
#include "schedule/walk.h"

/* A copy of the nest, and what is known of it. */
struct nest {
    const struct walk *walk;
    struct variant_options *options;
    struct stmt *loop; /* its body is a flat block */
    usage uses;
    access_list accesses;
    const struct definitions *definitions;
};

/* A load that a block makes once for a whole tile, into shared memory. */
struct panel {
    struct expr *load; /* it mentions no variable of the body, but for the inner loop's index */
    struct symbol *array;
    struct symbol *value; /* stands for it in the body */
    int major, minor;     /* the axes of the copy; `minor` may be NO_AXIS */
    bool is_dense_along_major;
    struct symbol *shared, *loaded; /* the copy, and a thread's part of the next one */
};
enum { NO_AXIS = -1, TILE_THREADS = 256 };

/* A nest that runs in tiles of a block each. Without an inner loop, all of the body is in `after`. */
struct block_tiles {
    ferry_tiling tiling;
    int dimensions[DEPTH];  /* of the nest; that of the rows may be NO_AXIS */
    struct dimension inner; /* its index is null if there is none */
    struct stmt *before, *turn, *after;
    LIST(struct panel) panels;
    struct symbol *origins[DEPTH], *offsets[DEPTH]; /* each index is their sum; null for an axis that is absent */
    bool may_repeat; /* running `before` and `turn` twice for one iteration does no harm */
};

/* tiles.c: an `if` that runs the tiled version, whose `else` is the caller's; or null. `deal` runs a nest on the grid.
 */
struct stmt *tiled_version(const struct walk *w, range_runner *deal);
/* for (index = 0; index < bound; index += step), unrolled so many times, or fully if that is 0. */
struct stmt *new_unrolled_loop(struct symbol *index, struct expr *bound, int step, int copies, struct stmt *body);

/* In bytes; null if the access does not move evenly. */
poly stride_along(const struct access *access, struct symbol *index);
bool mentions_an_index(const struct nest *nest, poly p);
/* The number that an access names, in terms of the indices alone. Null unless its address is a polynomial in them. */
struct expr *affine_place(const struct nest *nest, const struct access *access);
/* The number that lies `bytes` past such a place. A GPU's compiler misses most of this strength reduction. */
struct expr *displaced(const struct expr *place, poly bytes);

/* strips.c: for a nest with no inner loop. Returns the length of a strip along `dimension`, or 0. */
int plan_thread_strips(const struct nest *nest, int *dimension);
struct stmt *run_thread_strips(const struct nest *nest, int dimension, int length, range_runner *deal);

/* panels.c: each may change the nest's copy, even if it fails. */
bool plan_transposition(struct nest *nest, struct block_tiles *out);
bool plan_contraction(struct nest *nest, struct block_tiles *out);
/* The type of a panel's two buffers. */
const struct type *panel_type(const ferry_tiling *tiling, const struct panel *panel);

/* block_tiles.c */
struct stmt *run_block_tiles(const struct nest *nest, struct block_tiles *tiles);

#endif
