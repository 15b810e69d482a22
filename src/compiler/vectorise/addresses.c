/* addresses.c: pointers, in the form that shows how the lanes reach memory. All of them point to chars.
 *
 * A private array has a lane dimension: element e of lane l stands at e * width + l, so that `row[j]` is one load.
 * Every step within it is therefore scaled by the width, and the lane's own place is added when it is read or written.
 */
#include "vectorise/strip.h"

static const struct type *bytes_pointer(void)
{
    return type_pointer(type_basic(TYPE_CHAR));
}

static struct expr *moved_by(struct strip *s, struct expr *base, struct expr *bytes)
{
    if (is_word(bytes, 0))
        return base;
    return define(s->b, new_node(EXPR_BINARY, OP_ADD, bytes_pointer(), EXPRS(base, cast_to(LONG_TYPE, bytes))));
}

struct expr *element_at(const struct type *type, struct expr *pointer)
{
    type = type->kind == TYPE_POINTER ? type_pointer(type_basic(TYPE_VOID)) : type_basic(type->kind);
    return new_node(EXPR_DEREFERENCE, OP_ADD, type, EXPRS(cast_to(type_pointer(type), pointer)));
}

struct lane_address address_of_scalar(struct strip *s, struct expr *pointer)
{
    return (struct lane_address){.base = define(s->b, cast_to(bytes_pointer(), pointer)), .stride = word(s->b, 0)};
}

struct lane_address address_offset(const struct strip *s, struct lane_address address, long bytes)
{
    address.offset += bytes * (address.interleaved ? s->width : 1);
    return address;
}

static const struct value *in_bytes(struct strip *s, const struct value *index, struct expr *scale)
{
    const struct type *type = type_basic(TYPE_ULONG);
    return binary_value(s, OP_MULTIPLY, type, convert_value(s, index, type), uniform_value(s, scale));
}

static struct lane_address with_index(struct strip *s, struct lane_address address, const struct value *index,
                                      struct expr *scale)
{
    bool is_plain = scale->kind == EXPR_INTEGER && !address.index;
    if (!is_plain || index->type->kind == TYPE_UINT) {
        index = in_bytes(s, index, scale);
        scale = word(s->b, 1);
    }
    if (address.index)
        index = binary_value(s, OP_ADD, index->type, in_bytes(s, address.index, word(s->b, address.scale)), index);
    address.index = index;
    address.scale = scale->integer;
    return address;
}

struct lane_address address_plus(struct strip *s, struct lane_address address, const struct value *count,
                                 struct expr *bytes)
{
    enum { FARTHEST = 1 << 20 };
    bytes = word_binary(s->b, OP_MULTIPLY, bytes, word(s->b, address.interleaved ? s->width : 1));
    bool is_small = bytes->kind == EXPR_INTEGER && bytes->integer > -FARTHEST && bytes->integer < FARTHEST;
    for (; count->core && is_small && count->addend > -FARTHEST && count->addend < FARTHEST; count = count->core) {
        address.offset += count->addend * bytes->integer;
        if (count->shift)
            address.base = moved_by(s, address.base, word_binary(s->b, OP_MULTIPLY, count->shift, bytes));
    }
    struct line line = exact_line(s, count);
    if (!line.first || line.condition)
        return with_index(s, address, count, bytes);
    if (is_small && line.offset > -FARTHEST && line.offset < FARTHEST) {
        address.offset += line.offset * bytes->integer;
        line.offset = 0;
    }
    address.pace = pace_binary(s, OP_ADD, address.pace, pace_binary(s, OP_MULTIPLY, line.pace, bytes));
    line.pace = NULL;
    address.base = moved_by(s, address.base, word_binary(s->b, OP_MULTIPLY, line_at(s, line, 0), bytes));
    address.stride = word_binary(s->b, OP_ADD, address.stride, word_binary(s->b, OP_MULTIPLY, line.stride, bytes));
    return address;
}

struct expr *address_start(struct strip *s, struct lane_address address, long bytes)
{
    if (address.interleaved)
        note_escape(s, address.interleaved);
    if (address.pace && s->row->is_short && s->b->target.is_x86)
        address.base = define(s->b, build_external_call("ferry_opaque", address.base->type, EXPRS(address.base)));
    return moved_by(s, moved_by(s, address.base, distance_at_pace(s, address.pace)),
                    word(s->b, address.offset + bytes));
}

struct expr *address_in_lane(struct strip *s, struct lane_address address, int lane)
{
    struct expr *at = moved_by(s, address.base, word_binary(s->b, OP_MULTIPLY, address.stride, word(s->b, lane)));
    at = moved_by(s, at, distance_at_pace(s, address.pace));
    if (!address.index)
        return at;
    expr_list registers = registers_of(s, address.index);
    int lanes = (int)registers.items[0]->type->length;
    struct expr *index = as_word(s->b, register_lane(s->b, registers.items[lane / lanes], lane % lanes));
    return moved_by(s, at, word_binary(s->b, OP_MULTIPLY, index, word(s->b, address.scale)));
}

struct lane_address address_for_gather(struct strip *s, struct lane_address address)
{
    enum { LARGEST_SCALE = 8 };
    struct expr *stride = address.stride, *zero = word(s->b, 0);
    bool is_short = stride->kind == EXPR_INTEGER && stride->integer == (short)stride->integer && !address.index;
    const struct value *lanes = linear_value(is_short ? INT_TYPE : LONG_TYPE, (struct line){zero, stride, .offset = 0});
    address.stride = zero;
    if (!is_word(stride, 0))
        address = with_index(s, address, varying_value(s, lanes->type, registers_of(s, lanes)), word(s->b, 1));
    if (address.scale < 1 || address.scale > LARGEST_SCALE || (address.scale & (address.scale - 1))) {
        address.index = in_bytes(s, address.index, word(s->b, address.scale));
        address.scale = 1;
    }
    return address;
}

expr_list address_registers(struct strip *s, struct lane_address address)
{
    const struct type *type = type_basic(TYPE_ULONG);
    struct line line = {as_word(s->b, address_start(s, address, 0)), address.stride, .offset = 0};
    const struct value *sum = linear_value(type, line);
    if (address.index)
        sum = binary_value(s, OP_ADD, type, sum, in_bytes(s, address.index, word(s->b, address.scale)));
    return registers_of(s, sum);
}

static bool is_same_index(const struct value *a, const struct value *b)
{
    if (!a || !b || a == b)
        return a == b;
    if (a->shape != b->shape || a->is_mask != b->is_mask || a->type->kind != b->type->kind)
        return false;
    if (a->shape != VARYING)
        return a->shape == LINEAR && expr_equal(a->line.first, b->line.first) &&
               expr_equal(a->line.stride, b->line.stride) && a->line.offset == b->line.offset &&
               expr_equal(a->line.pace, b->line.pace);
    for (int i = 0; i < a->registers.count; i++)
        if (a->registers.count != b->registers.count || !expr_equal(a->registers.items[i], b->registers.items[i]))
            return false;
    return true;
}

bool address_is_near(struct lane_address a, struct lane_address b)
{
    return expr_equal(a.base, b.base) && expr_equal(a.stride, b.stride) && a.scale == b.scale &&
           expr_equal(a.pace, b.pace) && is_same_index(a.index, b.index);
}
