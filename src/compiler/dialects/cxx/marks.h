/* marks.h: the directives of a C++ unit, turned into C++ that clang can type in each instance of a template. */
#ifndef FERRY_CXX_MARKS_H
#define FERRY_CXX_MARKS_H

#include "directives/directive.h"
#include "support/options.h"
#include "support/text.h"

/* Stands for an operand in a mark's text. */
#define OPERAND_HOLE '\1'

struct operand {
    const struct clause_spec *clause; /* null for an expression; otherwise this is an item of that clause */
    bool is_section;
    const char *text; /* in C++ */
};

struct mark {
    const struct token *pragma;
    leaf_set leaves;
    struct text text; /* what follows #pragma */
    LIST(struct operand) operands;
    bool stands_alone;
    bool only_shows_clauses; /* of a data construct, to a region inside it */
};

/* Declarations that a directive marks for devices. */
struct marking {
    const char *selector;       /* for the plugin */
    const char *before, *after; /* the lines that mark one declaration in C */
};

struct marked_unit {
    struct text text;
    LIST(struct mark *) marks; /* by their numbers */
    LIST(struct marking) markings;
    struct text requirements; /* pragmas that hold for the whole unit */
    bool is_managed;          /* the heap is shared memory */
    bool has_directives, has_host_openmp;
};

/* Also respells the CUDA that nvcc accepts and clang does not. `drops_device_code` empties the functions that only a
 * device runs. Reports errors and carries on. */
struct marked_unit mark_directives(const struct source *source, const struct options *options, bool drops_device_code);

/* clauses.c */
struct clause_reading {
    const struct dialect *dialect;
    struct mark *mark;
    struct text *captures; /* if not null, calls are made by the host's code: this gets a lambda's captures for them */
    struct text *task;     /* if not null, gets the clauses that belong to a task on the host */
    const struct token *user, *user_end; /* if not null, only items that these tokens name are kept, without bounds */
};
/* Reads from `token` to the end of the line. `argument` describes parentheses that come first, or is null. */
void read_clauses_as_cxx(struct clause_reading *reading, const struct token *token, const struct clause_spec *argument);

#endif
