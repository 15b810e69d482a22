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
struct expr *register_magnitude(struct builder *b, struct expr *x);
struct expr *register_with_sign_of(struct builder *b, struct expr *positive, struct expr *model);
/* These three need x86. The values are those of its rounding instruction. */
enum rounding { ROUND_AS_SET_AND_SIGNAL = 4, ROUND_NEAREST = 8, ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO, ROUND_AS_SET };
struct expr *register_round(struct builder *b, struct expr *x, enum rounding mode);
struct expr *register_root(struct builder *b, struct expr *x);
struct expr *register_fma(struct builder *b, struct expr *x, struct expr *y, struct expr *z);
/* Of four 8-byte integers, under AVX2. */
struct expr *register_bit_count(struct builder *b, struct expr *x);
/* An unsigned long with a bit for each lane of a mask. */
struct expr *register_bits(struct builder *b, struct expr *mask);
/* Converts each lane as C does. The result must fit a register. */
struct expr *register_convert(struct builder *b, struct expr *value, const struct type *lane);

/* Lanes of `first` and `second` by number. Over gcc there must be as many as each has. */
struct expr *shuffled(struct builder *b, struct expr *first, struct expr *second, expr_list order);
struct expr *register_half(struct builder *b, struct expr *value, int which);
struct expr *register_join(struct builder *b, struct expr *low, struct expr *high);
/* The low halves of the 8-byte integers in `first`, and then in `second`. */
struct expr *register_pack(struct builder *b, struct expr *first, struct expr *second);
/* The even lanes of `first`, and then the odd lanes of `second`. */
struct expr *register_evens_and_odds(struct builder *b, struct expr *first, struct expr *second);
/* Two registers with the lanes of both in turn; and from such, the first again or the second. */
expr_list register_zip(struct builder *b, struct expr *first, struct expr *second);
struct expr *register_unzip(struct builder *b, struct expr *low, struct expr *high, int which);
/* Transposes the square that `rows` form in each 16 bytes. */
expr_list register_transpose(struct builder *b, expr_list rows);
/* The same lanes, `lanes` to a register. */
expr_list registers_regrouped(struct builder *b, expr_list registers, long lanes);

/* ---- register_lists.c: the same step in several registers ---- */

expr_list registers_selected(struct builder *b, expr_list masks, expr_list then, expr_list otherwise);
/* Variables with these first values; a change to them; and names for what they hold now. */
expr_list registers_declared(struct builder *b, const char *name, expr_list values);
void registers_assigned(struct builder *b, expr_list variables, expr_list values);
expr_list registers_read(struct builder *b, expr_list variables);
/* The bits of the masks combined by `op`, and whether all lanes of all of them are set. */
struct expr *registers_bits(struct builder *b, expr_list masks, enum operator op);
struct expr *registers_are_full(struct builder *b, expr_list masks);
/* Runs `rare` if some lane of the masks is not set. */
void emit_unless_all(struct builder *b, expr_list masks, struct stmt *rare);

/* ---- Memory ---- */

void declare_unaligned_registers(struct text *out);
/* `lanes` neighbouring numbers of type `element`. `mask` is null for all, and otherwise needs has_masked_access;
 * but on x86 a load may do without, if 8 bytes more than all lanes read lie within a page that one may read. */
bool has_masked_access(const struct builder *b, const struct type *element);
struct expr *register_load(struct builder *b, const struct type *element, long lanes, struct expr *address,
                           struct expr *mask);
void register_store(struct builder *b, const struct type *element, struct expr *address, struct expr *value,
                    struct expr *mask);
/* The elements at base + index * scale, where scale is 1, 2, 4 or 8. It needs has_masked_access. */
struct expr *register_gather(struct builder *b, const struct type *element, struct expr *base, struct expr *index,
                             long scale, struct expr *mask);

#endif
