/* form.h: the steps that turn a kernel's body into the form that one kind of device runs. */
#ifndef FERRY_FORM_H
#define FERRY_FORM_H

#include "analysis/access.h"
#include "ir/ir.h"
#include "ir/usage.h"

struct scheduler {
    const struct options *options;
    bool for_gpu;
    const struct kernel *kernel;    /* null for a routine */
    bool shows_threads;             /* the code can tell how many threads and gangs run it */
    const struct construct *whole;  /* the loop that is the whole kernel, or null */
    const struct symbol *row_index; /* on a CPU, that of the rows of `whole` */
    unsigned flags;                 /* FERRY_KERNEL_*, gathered on the way */
    bool is_tiled;                  /* on a CPU: `whole` runs over tiles */
    bool has_edges;                 /* some vector code has a scalar twin for the edges of arrays */
    struct expr *may_stream;        /* if set: the rows of `whole` store past the caches only when this holds */
};

/* nests.c: makes one loop of each perfect nest of parallel loops. */
void merge_nests(struct stmt *body);
bool has_only_reductions(const struct construct *loop);
/* On a CPU: writes out the iterations of a very short dimension that would otherwise make the rows. */
void unroll_short_rows(struct stmt *loop);
/* The dimension along which most accesses move through memory one element at a time, or -1. */
int contiguous_dimension(struct stmt *loop);
/* Whether the access moves on by one element with each step of the index. */
bool access_is_dense(const struct access *access, struct symbol *index);

/* levels.c: afterwards each loop's `levels` are final, and a loop `forks` only if it really starts threads. */
void choose_levels(struct scheduler *scheduler, struct stmt *body);

/* Runs before all else: a loop that the source gives to one thread of one gang may count on running in order. */
void keep_order_in_one_gang(const struct region *region, struct stmt *body);

/* Whether this request, which may be null, asks for one thread, always or under an `if` clause. */
bool may_be_one_thread(const struct expr *threads);

/* A kernel that is one loop can run on any number of gangs, even if the source names only threads. */
bool is_one_loop(const struct scheduler *scheduler, struct stmt *body);

/* restrict.c */
symbol_list restricted_captures(const struct kernel *kernel);

/* tiles.c: runs before the levels are chosen. */
void tile_kernel(struct scheduler *scheduler, struct stmt *body);

/* tallies.c: adds what each gang does first to `starts`, and what it does last to `ends`. */
void privatise_tallies(const struct scheduler *scheduler, struct stmt *body, struct stmt *starts, struct stmt *ends);

/* expand.c: replaces loops, and the private items of all constructs, by plain C. */
void expand_constructs(struct scheduler *scheduler, struct stmt *body);

/* iterate.c: the statement that runs this thread's share of a loop, whose private items are already copies. `last` runs
 * after the last iteration's body, and `start` before each; both may use `number`, the iteration's. */
struct iteration {
    struct stmt *start, *last;
    struct symbol *number;
    private_list reductions;
};
struct stmt *iterate(struct scheduler *scheduler, struct stmt *loop, struct iteration iteration);

/* lanes/vector.c: runs `row`, an ordinary loop whose iterations are independent, with vector instructions if that pays.
 */
struct stmt *vectorise(struct scheduler *scheduler, const struct token *at, const struct dimension *row,
                       struct stmt *body, private_list reductions);

/* lanes/panels.c: the body of a tile, changed to read from panels that `setup` fills; null if it reads no columns. */
struct stmt *read_through_panels(struct stmt *setup, const struct dimension *rows, const struct dimension *columns,
                                 struct stmt *body);

/* cost.c */
/* A host expression for the operations in `body`, or null if they cannot be counted. */
struct expr *estimate_work(struct stmt *body, usage changed);
/* The FERRY_CPU_* level beyond which wider vectors would only cost compile time. */
int widest_useful_cpu(struct stmt *body);
bool has_uneven_iterations(struct stmt *loop);

#endif
