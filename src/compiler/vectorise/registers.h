/* registers.h: instruction selection. A register is a GNU C vector of 4-byte or 8-byte numbers that fills one of the
 * target's registers, or half of one. A mask is a register of integers, with all bits set in the lanes where something
 * holds. Arguments and results are the builder's names. */
#ifndef FERRY_REGISTERS_H
#define FERRY_REGISTERS_H

#include "support/text.h"
#include "vectorise/builder.h"

/* The type in which a lane holds a number or a pointer; narrow integers become ints. Null if there is none. */
const struct type *lane_type(const struct type *scalar);
const struct type *integer_type(long bytes, bool is_signed);
const struct type *register_type(const struct type *lane, long lanes);
/* Registers of the same shape, with other lanes. */
const struct type *register_like(const struct expr *model, const struct type *lane);

struct expr *register_of(struct builder *b, const struct type *type, expr_list lanes);
struct expr *register_splat(struct builder *b, const struct type *type, struct expr *scalar);
struct expr *register_constant(struct builder *b, const struct type *type, long value);
struct expr *register_lane(struct builder *b, struct expr *value, int lane);
/* The same bits, in another type. */
struct expr *register_as(struct builder *b, const struct type *type, struct expr *value);

/* Integers wrap around. A comparison gives a mask. The count of a shift may be a scalar. */
struct expr *register_binary(struct builder *b, enum operator op, struct expr *left, struct expr *right);
struct expr *register_unary(struct builder *b, enum operator op, struct expr *operand);
struct expr *register_select(struct builder *b, struct expr *mask, struct expr *then, struct expr *otherwise);
/* `left > right ? left : right` for OP_MAX, and likewise for OP_MIN. */
struct expr *register_extreme(struct builder *b, enum operator op, struct expr *left, struct expr *right);
/* An unsigned long with a bit for each lane of a mask. */
struct expr *register_bits(struct builder *b, struct expr *mask);
/* Converts each lane as C does. The result must fit a register. */
struct expr *register_convert(struct builder *b, struct expr *value, const struct type *lane);

struct expr *register_half(struct builder *b, struct expr *value, int which);
struct expr *register_join(struct builder *b, struct expr *low, struct expr *high);
/* The low halves of the 8-byte integers in `first`, and then in `second`. */
struct expr *register_pack(struct builder *b, struct expr *first, struct expr *second);
/* Transposes the square that `rows` form in each 16 bytes. */
expr_list register_transpose(struct builder *b, expr_list rows);
/* The same lanes, `lanes` to a register. */
expr_list registers_regrouped(struct builder *b, expr_list registers, long lanes);

void declare_unaligned_registers(struct text *out);
/* `lanes` neighbouring numbers of type `element`. `mask` is null for all, and otherwise needs has_masked_access. */
bool has_masked_access(const struct builder *b, const struct type *element);
struct expr *register_load(struct builder *b, const struct type *element, long lanes, struct expr *address,
                           struct expr *mask);
void register_store(struct builder *b, const struct type *element, struct expr *address, struct expr *value,
                    struct expr *mask);
/* The elements at base + index * scale, where scale is 1, 2, 4 or 8. It needs has_masked_access. */
struct expr *register_gather(struct builder *b, const struct type *element, struct expr *base, struct expr *index,
                             long scale, struct expr *mask);

/* The x86 builtin `stem` + "ps" or "pd" for registers like the first argument. */
struct expr *x86_builtin(struct builder *b, const char *stem, expr_list arguments);
/* One of gcc's builtins for 64 bytes, in all lanes. After `arguments` it takes values for idle lanes, a bit for each
 * lane, and a rounding mode if it `rounds`. */
struct expr *x86_wide_builtin(struct builder *b, const char *stem, const struct type *result, expr_list arguments,
                              bool rounds);

#endif
