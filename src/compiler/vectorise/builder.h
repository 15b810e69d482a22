/* builder.h: emits code in single-assignment form, with value numbering and dead-code elimination, so that the cost
 * model sees what the host compiler will keep. Nodes may be shared freely until finish_code copies them. */
#ifndef FERRY_BUILDER_H
#define FERRY_BUILDER_H

#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "target.h"

/* A block of the output. What was defined in it can be used while it is open. */
struct scope {
    struct stmt *block;
    struct scope *outer;
    bool is_open;
};

struct builder {
    const struct options *options;
    struct cpu_target target;
    const struct token *at;
    struct scope *scope;
    struct definition *definitions;
    symbol_map own;   /* the variables that are dropped if nothing reads them */
    symbol_map lanes; /* for a register that was made of scalars, an array of those */
};

void open_scope(struct builder *b);
struct stmt *close_scope(struct builder *b);
void emit(struct builder *b, struct stmt *stmt);
void emit_assignment(struct builder *b, struct expr *target, struct expr *value);
/* `if (test) then else otherwise`, in which `then` runs with this probability. */
void emit_branch(struct builder *b, struct expr *test, double probability, struct stmt *then, struct stmt *otherwise);
/* Emits an empty block, whose later contents count as standing in its place. */
struct stmt *emit_placeholder(struct builder *b);

/* A name for a value that depends only on constants and on other such names. Equal values get one name. */
struct expr *define(struct builder *b, struct expr *value);
/* A name for what `value` is now: it may read memory or variables that change. */
struct expr *snapshot(struct builder *b, struct expr *value);
/* A variable with no value yet. */
struct expr *declare(struct builder *b, const char *name, const struct type *type);

/* Address arithmetic: in unsigned long, folding constants. */
struct expr *word(const struct builder *b, long value);
struct expr *as_word(struct builder *b, struct expr *value);
struct expr *word_binary(struct builder *b, enum operator op, struct expr *left, struct expr *right);
bool is_word(const struct expr *expr, long value);

/* `list` is not empty. */
struct expr *first_of(expr_list list);
/* A node whose operands need no conversions. */
struct expr *new_node(enum expr_kind kind, enum operator op, const struct type *type, expr_list operands);
struct expr *cast_to(const struct type *type, struct expr *value);

/* A copy of `code` without what is never read. */
struct stmt *finish_code(struct builder *b, struct stmt *code);

#endif
