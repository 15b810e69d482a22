/* scratch.h: the questions of flow.h, for each part of a struct or a short array. */
#ifndef FERRY_SCRATCH_H
#define FERRY_SCRATCH_H

#include "ir/ir.h"

struct scratch_use {
    bool is_fresh;          /* no part is read before it is written */
    bool is_always_written; /* every part is */
    bool is_read;
};

/* Whether `place` is the variable, or lies inside it. */
bool is_part_of(const struct expr *place, const struct symbol *variable);
struct scratch_use scratch_use_of(struct stmt *body, struct symbol *variable);
bool has_part_read_later(const struct function *function, const struct token *loop, struct symbol *variable);

#endif
