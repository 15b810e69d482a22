/* body.h: a device body as the normalising passes see it: who else can reach its variables, and what a piece of it may
 * do to memory. */
#ifndef FERRY_NORMALISE_BODY_H
#define FERRY_NORMALISE_BODY_H

#include "analysis/access.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "ir/usage.h"

struct body {
    struct stmt *tree;
    const struct options *options;
    const struct action *action; /* of a region; else null */
    struct kernel *kernel;       /* once that region is planned */
    usage *host_uses;            /* of that region's function; filled on need */
    symbol_map roles;
};

enum {
    ROLE_DECLARED = 1 << 0,
    ROLE_EXPOSED = 1 << 1,  /* a pointer or a callee may reach it */
    ROLE_SHARED = 1 << 2,   /* written in a construct that does not declare it, and so perhaps by other threads */
    ROLE_OUTLIVES = 1 << 3, /* its last value may be read after the body */
    ROLE_PRIVATE = 1 << 4,  /* a clause gives some construct a copy of it */
    ROLE_ORDERED = 1 << 5   /* every access counts: it is volatile, atomic or built in, or the checker watches it */
};

/* The variable whose own storage holds the place, or null. */
struct symbol *holder_of(struct expr *place);
/* Each pass starts with this. */
void find_roles(struct body *body);
/* A variable that a pass has made since is only declared. */
unsigned roles_of(const struct body *body, const struct symbol *variable);
/* Whether it is a scalar that changes only where the text assigns it. */
bool is_plain_scalar(const struct body *body, const struct symbol *variable);
/* Whether the host may come to run the loops of this body that no construct encloses. */
bool may_be_split(const struct body *body);

/* Whether other threads' stores, or a callee's, may show after this node alone. */
bool stmt_synchronises(const struct stmt *stmt);
bool expr_synchronises(struct expr *expr);
/* Whether this node alone may store an integer or a pointer that something else than its name can reach. */
bool may_store_index(const struct body *body, struct expr *expr);

/* All that a loop may change. */
struct loop_changes {
    const struct body *body;
    usage uses;
    access_list stores; /* to memory; one for each base and type */
    bool synchronises;
};
struct loop_changes changes_in(const struct body *body, struct stmt *loop);
/* Loop invariance, for loads too. False if `expr` has side effects. */
bool keeps_value(const struct loop_changes *changes, struct expr *expr);

/* Calls `rewrite` for each statement, innermost first. It appends what the statement becomes to `out`. The starts of a
 * `for`, and what atomics and expressions hold, are left alone. */
void rewrite_statements(struct stmt *tree, void (*rewrite)(struct stmt *out, struct stmt *stmt, void *context),
                        void *context);
/* Visits the parts of a statement that those calls do not reach. */
void visit_head(struct stmt *stmt, const struct visitor *visitor);

#endif
