/* vectors.h: code in GNU C's vector types, which gcc and clang share. All vectors of one strip have the same number of
 * lanes. A mask has all bits set in the lanes where something holds. The builders take any expression for a vector, and
 * may add statements to `block`. */
#ifndef FERRY_VECTORS_H
#define FERRY_VECTORS_H

#include "ir/ir.h"

#ifdef __x86_64__
enum { VECTOR_BYTES = 32, HAS_AVX2 = true, VECTOR_VERSIONS = 1 << FERRY_CPU_AVX2 | 1 << FERRY_CPU_AVX512 };
#else
enum { VECTOR_BYTES = 16, HAS_AVX2 = false, VECTOR_VERSIONS = 1 << FERRY_CPU_BASELINE };
#endif
enum { WIDE_BYTES = 64 }; /* AVX-512, through gcc's builtins */

struct vector_code {
    const struct options *options;
    int lanes, register_bytes;
    struct stmt *block;
};

/* The type in whose lanes a value of this type is kept: _Bool in a mask, and narrow integers in ints. Null if none. */
const struct type *lane_type(const struct vector_code *code, const struct type *scalar);
const struct type *vector_type(const struct vector_code *code, const struct type *scalar);
const struct type *mask_type(const struct vector_code *code);
bool is_wide_vector(const struct type *vector);

/* The value in a variable, so that it can be used more than once. */
struct expr *vector_named(struct vector_code *code, struct expr *value);
struct expr *vector_of(const struct type *vector, expr_list lanes);
struct expr *vector_zeros(const struct type *vector, const struct token *at);
/* The scalar in every lane. */
struct expr *vector_splat(struct vector_code *code, struct expr *scalar);
/* One lane of a named vector, as a scalar of the type that it stands for. */
struct expr *vector_lane(struct expr *vector, int lane, const struct type *scalar);
/* A scalar as a lane holds it. */
struct expr *as_lane(const struct vector_code *code, struct expr *scalar);
/* A comparison gives a mask. */
struct expr *vector_binary(struct vector_code *code, enum operator op, struct expr *left, struct expr *right);
struct expr *vector_unary(enum operator op, struct expr *operand);
/* Converts each lane as C converts `from` to `to`. */
struct expr *vector_convert(struct vector_code *code, struct expr *value, const struct type *from,
                            const struct type *to);
struct expr *vector_select(struct vector_code *code, struct expr *mask, struct expr *then, struct expr *otherwise);
/* `a > b ? a : b` for OP_GREATER, and likewise for OP_LESS. */
struct expr *vector_extreme(struct vector_code *code, enum operator op, struct expr *a, struct expr *b);
/* A scalar test. */
struct expr *vector_any(struct vector_code *code, struct expr *mask);

/* Neighbouring elements from `address` on. `mask` is null for all, and otherwise needs can_mask_memory. */
bool can_mask_memory(const struct type *element);
struct expr *vector_load(struct vector_code *code, struct expr *address, struct expr *mask);
void vector_store(struct vector_code *code, struct expr *address, struct expr *value, struct expr *mask);

/* functions.c: a library function of named vectors, or null if it has no such form. */
struct expr *vector_call(struct vector_code *code, const char *name, const struct type *result, expr_list arguments);
/* The x86 builtin for real vectors of the first argument's size. */
struct expr *x86_builtin(const char *stem, const struct type *real_vector, const struct type *result,
                         expr_list arguments);
/* One of gcc's builtins for 64-byte vectors, in all lanes. It takes `arguments`, values for idle lanes, a bit for each
 * lane, and a rounding mode if it `rounds`. */
struct expr *wide_builtin(const char *stem, const struct type *result, expr_list arguments, bool rounds);
/* `stem` with "ps" or "pd", by the type of the lanes. */
const char *x86_name(const char *stem, const struct type *real_vector);
struct expr *reinterpreted(struct expr *value, const struct type *vector);

#endif
