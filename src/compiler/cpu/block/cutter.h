/* cutter.h: what the files of loop fission share. fission.c explains the method. */
#ifndef FERRY_CUTTER_H
#define FERRY_CUTTER_H

#include "cpu/block/block.h"
#include "ir/symbol_map.h"

/* A variable that is declared between pieces. */
struct outer_variable {
    int depth, piece; /* how many loops with barriers hold its declaration; the latest piece that uses it */
    bool is_copied;   /* each piece works on a copy */
    bool crosses;     /* its value passes from one piece to another */
    struct symbol *array;
};

struct cutter {
    struct thread_code *code;
    struct block_facts facts;
    usage uses; /* of the code before it was cut */
    struct symbol *active, *run, *first, *end;
    struct symbol *rank; /* the number of a run's thread 0, to which x is added */
    struct stmt *gang, *out, *pending;
    struct expr *filter; /* of the active threads, only those for which this holds run the present pieces; or null */
    stmt_list loops, run_loops; /* of all pieces: over x, and over the runs */
    symbol_list outer;
    symbol_map variables;
    int pieces, depth;
    bool threads_part, cuts_only_at_barriers;
};

/* Threads from `first` up to `end`, whose code goes in `body`. */
struct run {
    struct stmt *body;
    struct expr *first, *end;
};

static inline struct expr *number(long value, const struct token *at)
{
    return build_integer(value, INT_TYPE, at);
}

/* pieces.c */
void add_pending(struct cutter *c, struct stmt *stmt);
/* Ends the present piece. `is_left` says that it has set some threads' `skip`. */
void flush_leaving(struct cutter *c, bool is_left);
void flush(struct cutter *c);
/* Starts a loop over the runs of the active threads that pass the filter. `piece` is the code that they are for. */
struct run open_runs(struct cutter *c, struct stmt *piece);
struct trim whole_run(const struct token *at);
/* Makes a piece of an `if` whose test picks neighbouring threads, with the test as its bounds. False if it does not. */
bool cut_trimmed(struct cutter *c, struct stmt *stmt);
/* Where the present group starts or ends; and the same, but no further than the run does. */
struct expr *edge_of_group(const struct cutter *c, bool is_end);
struct expr *edge_within_run(const struct cutter *c, bool is_end);

/* storage.c */
/* The present thread's element of an array that has one for each. */
struct expr *own_element(const struct cutter *c, struct expr *array);
/* Declares the variables that stood between pieces. */
void give_storage(struct cutter *c);

/* active_set.c */
const struct type *active_set_type(void);
struct expr *active_member(const struct cutter *c, const char *name);
struct expr *run_member(const struct cutter *c, const char *name);
/* A call with the set, and then copies of `others`. */
struct stmt *call_runtime(const struct cutter *c, const char *function, expr_list others);
struct expr *takes_part(const struct cutter *c);
struct stmt *set_skip(const struct cutter *c, struct expr *place);
/* Once all is cut. Appends to `block` what each block starts with. */
void finish_active_set(const struct cutter *c, struct stmt *block);

#endif
