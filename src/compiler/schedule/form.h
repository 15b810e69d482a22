/* form.h: one kernel or routine while it is scheduled for one kind of device, and what the passes share. */
#ifndef FERRY_FORM_H
#define FERRY_FORM_H

#include "analysis/access.h"
#include "ir/ir.h"
#include "ir/usage.h"

struct scheduler {
    const struct options *options;
    bool for_gpu;
    struct kernel *kernel;         /* null for a routine */
    struct kernel_form *form;      /* likewise */
    const struct routine *routine; /* or null */
    struct stmt *body;             /* the form's copy of the source; passes overwrite this node */
    struct stmt *root;             /* a block: the body, with what each gang does before and after it */
    struct stmt *finish_start;     /* if not null, runs before the gangs' results are combined */
    struct stmt *finish_end;       /* likewise, after */
    bool shows_threads;            /* the code can tell which threads and gangs run it */
    const struct construct *whole; /* the loop that is the whole kernel, or null */
    struct expr *whole_count;      /* its iterations, as they are numbered in the end */
    unsigned flags;                /* FERRY_KERNEL_*, gathered on the way */
    bool is_tiled;                 /* `whole` runs over tiles */
    bool lanes_communicate;        /* on a GPU: one lane of a group may read what another wrote */
    symbol_list absorbed;          /* on a GPU: the indices of the loops with no directive that `whole` took in */
    struct expr *absorption_guard; /* if it is false, those must run in order; null if they never must */
};

/* forms.c: each gang runs the statements of these blocks before and after the body. `after` may be null. */
void surround_body(struct scheduler *scheduler, struct stmt *before, struct stmt *after);

/* nests.c */
void merge_nests(struct stmt *body);
bool has_only_reductions(const struct construct *loop);
/* On a CPU: writes out the iterations of a very short dimension that would otherwise make the rows. */
void unroll_short_rows(struct stmt *loop);
/* The dimension along which most accesses move through memory one element at a time, or -1. */
int contiguous_dimension(struct stmt *loop);

/* teams.c */
/* Whether a thread's private copy may carry something from one of its iterations of the loop to the next. */
bool keeps_state(struct stmt *loop);
/* Whether the code could tell how many threads of a team run it. Asking for the team's own number does not. */
bool tells_threads_apart(struct stmt *stmt);
/* For a routine: marks the loops whose clauses fix their schedules, and returns whether there are any. */
bool mark_named_schedules(struct stmt *body);

/* levels.c */
/* Whether a loop that gangs share may take their threads too. */
bool may_take_threads(const struct scheduler *scheduler, struct stmt *loop);
/* A kernel that is one loop can run on any number of gangs, even if the source names only threads. */
bool is_one_loop(const struct scheduler *scheduler, struct stmt *body);

/* restrict.c */
symbol_list restricted_captures(const struct kernel *kernel);

/* iterate.c: whatever the source's order, the index that walks through memory goes fastest. */
void put_contiguous_last(struct stmt *loop);

/* reuse.c */
void tile_for_reuse(struct stmt *loop);

/* cost.c */
/* A host expression for the operations in `body`, or null if they cannot be counted. */
struct expr *estimate_work(struct stmt *body, usage changed);
/* The FERRY_CPU_* level beyond which wider vectors would only cost compile time. */
int widest_useful_cpu(struct stmt *body);
bool has_uneven_iterations(struct stmt *loop);

#endif
