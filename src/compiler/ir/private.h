/* private.h: private copies of variables, members and sections, and the statements that fill and merge them. */
#ifndef FERRY_PRIVATE_H
#define FERRY_PRIVATE_H

#include "ir/ir.h"

/* Two lvalues of one type. A section appears as an array. */
struct private_copy {
    struct expr *original, *copy;
    struct symbol *storage;
};

/* Appends the declarations of a copy to `prologue`, and makes `body` use it. */
struct private_copy private_create(struct expr *item, struct stmt *prologue, struct stmt *body);
/* Reports items that private_create cannot keep apart: a copy of a section stands for its whole array. */
void check_private_parts(private_list privates, struct stmt *body);
/* A block that declares a copy of each item, then runs `body`. */
struct stmt *with_private_copies(expr_list items, struct stmt *body);
/* A block that starts a copy for each reduction, runs `body`, and in its last statement merges them; or just `body`. */
struct stmt *with_reduction_copies(private_list reductions, struct stmt *body);

struct stmt *copy_statement(struct expr *to, struct expr *from);
struct stmt *reduction_start(const struct private_item *reduction, struct expr *copy, struct expr *original);
struct stmt *reduction_merge(const struct private_item *reduction, struct expr *into, struct expr *from);
struct expr *reduction_identity(enum reduction_op op, const struct type *type, const struct token *at);
struct expr *reduction_apply(enum reduction_op op, struct expr *left, struct expr *right);
const char *reduction_spelling(enum reduction_op op);
/* Whether the item is one integer or real number, with a built-in operator. */
bool is_plain_reduction(const struct private_item *item);
struct private_item *find_private(private_list privates, const struct symbol *variable);

/* The parts of `a[lower:length:stride]`, or of `a[lower]`, with the defaults filled in. The length is null if nothing
 * tells it. */
struct expr *section_lower(const struct expr *section);
struct expr *section_length(const struct expr *section);
/* What is subscripted, before any decay. */
struct expr *section_base(const struct expr *section);
/* A copy of the item in which each section is its first element. */
struct expr *first_element(struct expr *item);
struct expr *build_section(struct expr *base, struct expr *lower, struct expr *length);

#endif
