/* intrinsic.h: the values and operations that passes use and that C has no syntax for. One table, in intrinsic.c, gives
 * each its type and its spelling in every language. No kernel captures an intrinsic. */
#ifndef FERRY_INTRINSIC_H
#define FERRY_INTRINSIC_H

#include "c/ast.h"

enum intrinsic {
    INTRINSIC_NONE,

    /* Who runs the code. Outside a fork there is one thread, number 0. */
    INTRINSIC_GANG,
    INTRINSIC_GANGS,
    INTRINSIC_THREAD,
    INTRINSIC_THREADS,
    INTRINSIC_FORK_DEPTH,
    INTRINSIC_PLAYED_THREAD, /* a variable, which tells callees the thread that a loop plays: see cpu/teams.c */
    INTRINSIC_GPU_BLOCK,     /* the hardware's numbers, whatever the forks */
    INTRINSIC_GPU_THREAD,
    INTRINSIC_GPU_THREADS,
    INTRINSIC_SKIP,        /* a variable: see gpu/predicate.c */
    INTRINSIC_DEVICE,      /* OpenMP's number for it */
    INTRINSIC_DEVICE_KIND, /* a FERRY_PLACE_* */

    /* The launch: see ferry_frame. */
    INTRINSIC_FRAME,
    INTRINSIC_RANGE_BEGIN,
    INTRINSIC_RANGE_END,
    INTRINSIC_GANG_STRIDE,
    INTRINSIC_GANG_SCRATCH, /* what is left of it, after the variables that live there */
    INTRINSIC_GANG_SCRATCH_BYTES,
    INTRINSIC_DYNAMIC_SHARED,
    INTRINSIC_ASKED_GANGS, /* in a plan: the values of the region's `gangs` and `threads` */
    INTRINSIC_ASKED_THREADS,
    INTRINSIC_CONSTRUCT, /* in a plan: its ferry_construct */

    /* Operations, with their arguments. */
    INTRINSIC_KIND_OF_DEVICE, /* (number), on the host */
    INTRINSIC_FENCE,          /* () */
    INTRINSIC_STREAM_FENCE,   /* (), after non-temporal stores */
    INTRINSIC_YIELD,          /* (), in a loop that waits for another thread */
    INTRINSIC_SET_TEAM_SIZE,  /* (fork depth, threads) */
    INTRINSIC_TEAM_SIZE,      /* (threads asked for, or 0): how many a fork gets */
    INTRINSIC_ANY_THREAD,     /* (condition): a barrier, which tells whether it holds anywhere in the block */
    INTRINSIC_CHOOSE_LANES,   /* in a plan: see ferry_choose_lanes */
    INTRINSIC_LANES,          /* (the size chosen): the size that a group has on this device */
    INTRINSIC_SYNC_LANES,     /* (the size chosen): a barrier for one group */
    INTRINSIC_ZERO,           /* (object) */
    INTRINSIC_QUOTIENT,       /* (a, b), neither negative */
    INTRINSIC_EXPONENT,       /* (a power of two) */
    INTRINSIC_SHARE,          /* (size, part, parts): where one of nearly equal parts starts */

    /* A warp whose threads are the lanes of a CPU's vector code: see cpu/block/warps.c. None is ever printed. */
    INTRINSIC_WARPS_IN_LANES,
    INTRINSIC_LANE,
    INTRINSIC_PERMUTE, /* (value, source lane), or (value, a constant source for each lane) */
    INTRINSIC_BALLOT,  /* (condition): a bit for each active lane in which it holds */

    /* What differs among the variants of a GPU kernel: see variant.inc. */
    INTRINSIC_IN_BLOCKS,
    INTRINSIC_WIDTH,
    INTRINSIC_IN_TILES, /* it guards code whose barriers all threads reach together */
    INTRINSIC_TILE_SIDE,
    INTRINSIC_WHOLE_TILES,
    INTRINSIC_NARROWED,       /* (number) */
    INTRINSIC_RANGE_START,    /* (first) */
    INTRINSIC_BLOCK_LENGTH,   /* (size, members) */
    INTRINSIC_ROW_LENGTH,     /* (iterations left) */
    INTRINSIC_READ_ONLY_LOAD, /* (place) */

    INTRINSIC_COUNT
};

/* A value, or a call of an operation that has no arguments. */
struct expr *build_intrinsic(enum intrinsic which, const struct token *at);
struct expr *build_intrinsic_call(enum intrinsic which, const struct type *result, expr_list arguments);
/* The intrinsic that `expr` names or calls, or INTRINSIC_NONE. */
enum intrinsic intrinsic_of(const struct expr *expr);
const char *intrinsic_spelling(enum intrinsic which, bool for_gpu);

/* A name that the target's compiler, a prelude or the runtime defines, and that no pass needs to recognise. */
struct expr *build_external(const char *name, const struct type *type, const struct token *at);
struct expr *build_external_call(const char *name, const struct type *result, expr_list arguments);

#endif
