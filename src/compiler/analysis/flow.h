/* flow.h: where a scalar's value may flow. The answers err toward "it may". */
#ifndef FERRY_FLOW_H
#define FERRY_FLOW_H

#include "ir/ir.h"

bool reads_before_writing(struct stmt *body, const struct symbol *scalar);
bool always_writes(struct stmt *body, const struct symbol *scalar);

/* The way to a statement: for each block around it, innermost first, the child that holds it. */
struct path {
    const struct stmt *block;
    int child;
    const struct path *outer;
};

/* Whether, in `scope`, the value that the loop or directive starting at this token leaves may be read. These two take
 * time only for the code that the value reaches. */
bool is_read_after(struct stmt *scope, const struct path *path, const struct token *loop, const struct symbol *scalar);
/* Likewise in a whole function, as it was parsed. */
bool is_read_later_in(const struct function *function, const struct token *loop, const struct symbol *scalar);
/* Whether it is stored, and always by assigning the same integer, as a flag is. */
bool stores_one_constant(struct stmt *body, const struct symbol *scalar);

#endif
