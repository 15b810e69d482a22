/* finder.h: what slices.c and merges.c share while they find out how a spread loop uses its data. */
#ifndef FERRY_PLAN_FINDER_H
#define FERRY_PLAN_FINDER_H

#include "analysis/launch.h"
#include "plan/spread.h"

struct finder {
    const struct kernel *kernel;
    struct stmt *body; /* a copy of its own */
    struct launch *launch;
    const struct dimension *outer;
    const struct token *at;
    usage uses;
    private_list privates; /* of the kernel and the loop */
    expr_list stored;      /* the pointers that it reads from mapped data */
    expr_list rows;        /* those that it reads from a table, at a place that varies */
    struct definitions *definitions;
    access_list accesses;
    symbol_list merged; /* variables that each chunk has its own copy of, though no clause says so */
    slice_list *out;
    const char *obstacle;
};

/* slope * index + rest */
struct line {
    poly slope, rest;
};

/* slices.c. `format` has a %s for the variable's name. The first refusal counts. */
void refuse_spread(struct finder *f, const char *format, const struct symbol *variable);
void add_slice(struct finder *f, struct slice next);
/* Whether each iteration's access is to one element, and then where that lies. */
bool is_one_element(const struct finder *f, const struct access *access, struct line *place);

/* merges.c */
/* The FERRY_MERGE_* of an atomic whose order does not show; else -1. */
int merge_of(struct stmt *atomic);
void note_reduction(struct finder *f, const struct private_item *item);
/* Data that the loop only counts in, or one element that it only sets, joins `merged`. */
void note_merged(struct finder *f, const struct capture *capture);
/* For a scalar that the loop writes, and whose address it does not take. False if it is no flag. */
bool note_flag(struct finder *f, struct symbol *variable);
/* Once all slices are known. */
void check_merged(struct finder *f);

#endif
