/* build.h: making typed expressions. The parser and the passes share these, so conversions are written once.
 * Each applies C's conversions to its operands, reports a misuse at them, and then gives TYPE_UNKNOWN. */
#ifndef FERRY_BUILD_H
#define FERRY_BUILD_H

#include "c/ast.h"

struct symbol *symbol_create(enum symbol_kind kind, const char *name, const struct type *type, const struct token *at);

struct expr *build_integer(long value, const struct type *type, const struct token *at);
struct expr *build_real(long double value, const struct type *type, const struct token *at);
struct expr *build_name(struct symbol *symbol, const struct token *at);
/* Decays, then adds an implicit cast unless the type is the same but for qualifiers. */
struct expr *build_conversion(struct expr *value, const struct type *type);
struct expr *build_decay(struct expr *value);
struct expr *build_unary(enum operator op, struct expr *operand);
struct expr *build_binary(enum operator op, struct expr *left, struct expr *right);
struct expr *build_assign(struct expr *target, struct expr *value);
struct expr *build_update(enum operator op, struct expr *target, struct expr *value);
struct expr *build_choice(struct expr *condition, struct expr *then, struct expr *otherwise);
struct expr *build_address(struct expr *operand);
struct expr *build_dereference(struct expr *pointer);
struct expr *build_index(struct expr *base, struct expr *index);
struct expr *build_member(struct expr *record, const struct member *member);
struct expr *build_call(struct expr *callee, expr_list arguments);
/* An EXPR_INTEGER unless the size is variable. */
struct expr *build_sizeof(const struct type *type, const struct token *at);

/* Whether `expr` folds to an integer, as an integer constant expression does. */
bool constant_integer(const struct expr *expr, long *out);

#endif
