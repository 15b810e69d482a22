/* form.h: one kernel or routine while it is scheduled for one kind of device, and what the passes share. */
#ifndef FERRY_FORM_H
#define FERRY_FORM_H

#include "analysis/access.h"
#include "ir/ir.h"
#include "ir/usage.h"

struct scheduler {
    const struct options *options;
    bool for_gpu;
    struct kernel *kernel;          /* null for a routine */
    struct kernel_form *form;       /* likewise */
    const struct routine *routine;  /* or null */
    struct stmt *body;              /* the form's copy of the source; passes overwrite this node */
    struct stmt *root;              /* a block: the body, with what each gang does before and after it */
    bool shows_threads;             /* the code can tell which threads and gangs run it */
    const struct construct *whole;  /* the loop that is the whole kernel, or null */
    const struct symbol *row_index; /* on a CPU, that of the rows of `whole` */
    unsigned flags;                 /* FERRY_KERNEL_*, gathered on the way */
    bool is_tiled;                  /* `whole` runs over tiles */
    bool lanes_communicate;         /* on a GPU: one lane of a group may read what another wrote */
    bool has_edges;                 /* some vector code has a scalar twin for the edges of arrays */
    struct expr *may_stream;        /* if set: the rows of `whole` store past the caches only when this holds */
};

/* forms.c: each gang runs the statements of these blocks before and after the body. `after` may be null. */
void surround_body(struct scheduler *scheduler, struct stmt *before, struct stmt *after);

/* Whether `value` computes only with numbers that the kernel gets as arguments, and leaves alone. */
bool is_argument_value(const struct kernel *kernel, struct expr *value);

/* nests.c */
void merge_nests(struct stmt *body);
bool has_only_reductions(const struct construct *loop);
/* On a CPU: writes out the iterations of a very short dimension that would otherwise make the rows. */
void unroll_short_rows(struct stmt *loop);
/* The dimension along which most accesses move through memory one element at a time, or -1. */
int contiguous_dimension(struct stmt *loop);
/* Whether the access moves on by one element with each step of the index. */
bool access_is_dense(const struct access *access, struct symbol *index);

/* teams.c */
/* Whether a thread's private copy may carry something from one of its iterations of the loop to the next. */
bool keeps_state(struct stmt *loop);
/* For code with no launch of its own: whether a loop in it names its schedule, or may ask for one thread. */
bool may_count_on_order(struct stmt *body);

/* levels.c */
/* Whether a loop that gangs share may take their threads too. */
bool may_take_threads(const struct scheduler *scheduler, struct stmt *loop);
/* A kernel that is one loop can run on any number of gangs, even if the source names only threads. */
bool is_one_loop(const struct scheduler *scheduler, struct stmt *body);

/* restrict.c */
symbol_list restricted_captures(const struct kernel *kernel);

/* iterate.c: whatever the source's order, the index that walks through memory goes fastest. */
void put_contiguous_last(struct stmt *loop);

/* tiles.c */
/* Whether it steps by one and its count does not depend on `changed`. */
bool rises_by_one(const struct dimension *dimension, usage changed);
/* Strip-mining: makes `dimension` run over tiles, declares the bounds of one in `block`, and returns the loop within
 * it. */
struct dimension split_dimension(struct dimension *dimension, long size, struct stmt *block);
struct stmt *new_parallel_loop(struct dimension dimension, unsigned levels, private_list reductions, struct stmt *body);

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
