/* affine.h: integer expressions and addresses as polynomials. See affine.c for the method. */
#ifndef FERRY_AFFINE_H
#define FERRY_AFFINE_H

#include "analysis/polynomial.h"
#include "ir/usage.h"

/* The assumption that `value`, computed without bounds, fits `type`. It must hold wherever the expression is evaluated,
 * so it may mention loop indices. */
struct no_wrap {
    poly value;
    const struct type *type;
};
typedef LIST(struct no_wrap) no_wrap_list;

/* The locals of a statement that have one value wherever they are read. Forms look through them. */
struct definitions;
struct definitions *definitions_of(struct stmt *root);
/* For a caller to whom only what `root` changes varies. A steady part that may wrap becomes an atom, with no
 * assumption. */
struct definitions *definitions_with_steady_atoms(struct stmt *root);

/* The value of the local that `expr` names, if all its variables still have the values that they had then; else `expr`.
 */
struct expr *defining_value(const struct definitions *definitions, struct expr *expr);
/* The value of the local that `expr` names, as it was computed, if it has only one; else `expr`. */
struct expr *only_value(const struct definitions *definitions, struct expr *expr);
/* A copy of `expr` in which each such local has given way to its value. */
struct expr *written_out(const struct definitions *definitions, const struct expr *expr);

/* The value of an integer expression in `root`, modulo 2^64, given what is appended to `assumed`. Null if it has side
 * effects. `definitions` may be null. */
poly affine_form(const struct definitions *definitions, struct expr *value, no_wrap_list *assumed);

struct subscript {
    poly value; /* null if unknown */
    poly element_bytes;
    no_wrap_list assumed;
};
typedef LIST(struct subscript) subscript_list;

/* Where an lvalue lies: base[s0][s1]... A member counts as a constant subscript of bytes. */
struct address {
    struct expr *base;
    subscript_list subscripts;
    bool is_of_variable; /* `base` is the object, not a pointer to it */
    bool may_leave_row;  /* a pointer walks an inner array, perhaps into the next one */
    bool is_in_union;
};
struct address affine_address(const struct definitions *definitions, struct expr *place);
/* The sum of these subscripts, in bytes. */
struct subscript byte_offset(subscript_list subscripts);

/* How much a value, or the address of an lvalue in bytes, grows when `index` rises by one, given what is appended to
 * `assumed`. Null if it does not grow evenly. `variance` has `index` among its sources. */
struct variance;
poly value_step(const struct definitions *definitions, const struct variance *variance, struct expr *value,
                struct symbol *index, no_wrap_list *assumed);
poly address_step(const struct definitions *definitions, const struct variance *variance, struct expr *place,
                  struct symbol *index, no_wrap_list *assumed);
/* The assumption as a test. */
struct expr *no_wrap_test(struct no_wrap assumption, const struct token *at);

/* The dimensions of a counted loop whose body leaves its indices alone; else none. A jump may end it early. */
dimension_list counted_nest(struct stmt *loop);

#endif
