/* variants.h: what the runtime may assume in a variant of a GPU kernel, where a launch bears it out. */
#ifndef FERRY_GPU_VARIANTS_H
#define FERRY_GPU_VARIANTS_H

#include "schedule/form.h"

enum { ROWS, COLUMNS, DEPTH, TILE_AXES };

/* A parameter that is the pointer at `offset` bytes into what `holder`, a capture or an earlier one, leads to. */
struct stored_pointer {
    struct symbol *variable, *holder;
    long offset;
};
typedef LIST(struct stored_pointer) stored_list;

/* See ferry_variant_options in abi.h. */
struct variant_options {
    symbol_list parted; /* captures and stored pointers that become restricted */
    symbol_list read_only;
    symbol_list aligned; /* those that wider accesses need to be multiples of 16 */
    symbol_list fixable; /* integers that bound loops or arrays, and constant tables */
    stored_list stored;
    struct expr *are_apart; /* the host's test for that, where the runtime's blocks do not tell; or null */
    bool is_counted;
    int width;
    expr_list packed; /* loads of a wide turn that a GPU's compiler would not merge by itself */

    ferry_tiling tiling;
    struct expr *extents[TILE_AXES]; /* for the host; each may be null */
    dimension_list nest;             /* the kernel's, while its bounds still name the arguments */
    struct stmt *panels;             /* the declarations of what the tiles keep in shared memory; or null */

    symbol_list results; /* see ferry_kernel */
};

const struct variant_options *variant_options_of(const struct kernel *kernel);
/* The runtime's sets of arguments have a bit for each of 64 words. */
bool has_few_words(capture_list captures);
/* `code` is a part of the kernel that has these options. */
void mark_read_only_loads(const struct variant_options *options, struct stmt *code);

/* stored.c */
/* Lists the pointers that the kernel loads on entry. False if it loads any other. */
bool find_stored_pointers(struct scheduler *scheduler, stored_list *out);
/* `value` as the host estimates it from its own copies of the kernel's data; null if it cannot. */
struct expr *host_estimate(const struct kernel *kernel, const struct expr *value);

#endif
