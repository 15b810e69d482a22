/* machine.h: the state of a running launch. One system thread runs all of it, so each instruction is atomic. */
#ifndef EXECUTOR_MACHINE_H
#define EXECUTOR_MACHINE_H

#include "forms.h"

enum { BARRIERS = 16, LOCAL_BYTES = 512 << 10, WARP_REGISTERS = 1 << 19 };
/* Staggered, or the lanes' variables would compete for the same cache lines. */
enum { LOCAL_STRIDE = LOCAL_BYTES + 128 };

enum state {
    READY,
    YIELDED,    /* until the warp's next turn */
    GATHERING,  /* until no other lane of the warp can run */
    MEETING,    /* at a shuffle or the like, until the lanes of its mask are there */
    AT_BARRIER, /* until all the warp's lanes are */
    ARRIVED,    /* at a barrier, until the other warps are */
};

/* Lanes that are at the same point. Those that wait for others have `next` at the instruction that they wait in. */
struct path {
    lane_mask lanes;
    enum state state;
    const struct instruction *next;
    row *frame; /* a callee's follows its caller's; lanes in different functions use different columns of it */
    unsigned rank;
};

struct warp {
    struct path running;
    unsigned rival_rank;          /* the running path pauses when it reaches this rank */
    bool runs_apart;              /* one lane at a time */
    bool has_polled, has_changed; /* since the last backward branch: by a load or an atomic, and by an atomic */
    unsigned polls;
    lane_mask alive;
    struct path paths[WARP]; /* all but the running one */
    int path_count;
    struct block *block;
    unsigned first_thread;
    row *registers;
    char *local; /* LOCAL_STRIDE bytes for each lane */
    /* What each meeting lane brought. */
    row given;
    lane_mask masks[WARP];
};

struct barrier {
    unsigned warps, expected_threads; /* 0 expects all */
    unsigned threads, votes;
    const struct instruction *site;
};

struct block {
    struct standin_dim3 index;
    bool runs_backwards;
    unsigned warp_count, live_warps;
    struct warp warps[STANDIN_MAX_THREADS / WARP];
    struct barrier barriers[BARRIERS];
    char *shared;
    struct block *next;
};

extern struct launch {
    struct standin_launch shape;
    struct kernel *kernel;
    struct standin_counts counts;
    const struct warp *warp; /* the running one, or null */
    const struct instruction *instruction;
} launch;

static inline uint64_t *row_in(row *frame, const struct operand *operand)
{
    return operand->constant ? operand->constant : frame[operand->number];
}

static inline uint64_t *operand_row(const struct warp *warp, const struct instruction *in, int index)
{
    return row_in(warp->running.frame, &in->operands[index]);
}

static inline int first_lane(lane_mask lanes)
{
    return __builtin_ctz(lanes);
}

static inline lane_mask lanes_equal_to(const uint64_t *values, uint64_t value, struct type type)
{
    uint64_t lanes = 0;
    for (uint64_t lane = 0; lane < WARP; lane++)
        lanes |= (uint64_t)(extend(values[lane] ^ value, type) == 0) << lane;
    return (lane_mask)lanes;
}

static inline lane_mask true_lanes(const uint64_t *predicate)
{
    uint64_t lanes = 0;
    for (uint64_t lane = 0; lane < WARP; lane++)
        lanes |= (predicate[lane] & 1) << lane;
    return (lane_mask)lanes;
}

/* ---- grid.c ---- */

struct standin_counts run_grid(const struct standin_launch *shape, const void *argument);
struct standin_dim3 index_in(struct standin_dim3 shape, size_t flat);

/* ---- warp.c ---- */

/* Runs until all lanes have ended, yielded or reached a barrier. False if none could run. */
bool take_turn(struct warp *warp);
/* Adds a path, or joins its lanes to an equal one. */
void add_path(struct warp *warp, struct path path);
/* Moves lanes from the running path to this one. */
void branch_off(struct warp *warp, struct path path);
/* The same, to `next` in the same frame. */
void divert(struct warp *warp, lane_mask lanes, enum state state, const struct instruction *next);
/* Sends on those of the lanes that are in `state`, each behind its instruction, after `finish` for each path. */
void resume(struct warp *warp, lane_mask lanes, enum state state,
            void (*finish)(struct warp *warp, const struct path *path, lane_mask lanes));
lane_mask lanes_in_state(const struct warp *warp, enum state state);
/* For an access through which threads may be communicating. */
void note_poll(struct warp *warp, const struct instruction *in, lane_mask lanes);

/* ---- control.c ---- */

/* Prepares the frame of a function whose local memory starts at `local_base`. */
void enter_frame(struct warp *warp, const struct function *function, row *frame, int lane, uint64_t local_base);

/* ---- collective.c ---- */

/* Sends on the lanes whose meetings are complete. */
void settle_meetings(struct warp *warp);
void settle_gathering(struct warp *warp);

/* ---- barrier.c ---- */

/* For a warp whose live lanes are all AT_BARRIER. */
void arrive(struct warp *warp);
/* Opens the barriers that have all their warps. */
void settle_barriers(struct block *block);

/* ---- address.c ---- */

enum access { LOAD, STORE, ATOMIC };

/* Turns the addresses that an operand has in `space` into pointers. Checks and counts an access of `bytes` there. */
void locate(const struct warp *warp, const struct instruction *in, const struct operand *address, enum space space,
            enum access access, unsigned bytes, lane_mask lanes, row pointers);
/* The same for one generic address, which is only checked against the bounds. */
void *locate_generic(const struct warp *warp, int lane, uint64_t address, unsigned bytes);

/* ---- written.c: the bytes of global memory that the launch has written ---- */

/* An access is aligned to its size, which is at most 32. */
void note_written(uint64_t address, unsigned bytes);
bool was_written(uint64_t address, unsigned bytes);
void forget_written(void);

#endif
