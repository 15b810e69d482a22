/* bit_fields.c: OpenCL C has no bit-fields, and CUDA's need not lie as the host's do. So a GPU sees the bytes that hold
 * them, and touches no others.
 *
 *     p->level = x;                                          level is bits 3 to 11
 * becomes
 *     v = x & 511;  p->bits0 = p->bits0 & 7 | v << 3;  p->bits1 = p->bits1 & 240 | v >> 5;
 */
#include "gpu/bit_fields.h"

#include "ir/tree.h"

enum { BYTE = 8, WORD = 64 };

long bit_field_bytes(const struct member *field)
{
    return (field->bit_offset + field->bit_width + BYTE - 1) / BYTE;
}

const struct member *bit_field_storage(const struct record *record, long offset)
{
    const struct type *byte = type_basic(TYPE_UCHAR);
    return NEW(struct member, .name = arena_format("ferry_bits%ld", record->is_union ? 0 : offset), .offset = offset,
               .type = record->is_union ? type_array(byte, record->size) : byte);
}

static bool is_bit_field(const struct expr *expr)
{
    return expr->kind == EXPR_MEMBER && expr->member->is_bit_field;
}

static struct expr *byte_of(const struct expr *field, long number)
{
    const struct record *record = field->operands.items[0]->type->record;
    struct expr *storage =
        build_member(clone_expr(field->operands.items[0]), bit_field_storage(record, field->member->offset + number));
    return record->is_union ? build_index(storage, build_long(number, field->first)) : storage;
}

static struct expr *as_word(struct expr *value)
{
    return build_conversion(value, type_basic(TYPE_ULONG));
}

static struct expr *shifted_left(struct expr *value, long bits)
{
    return build_binary(bits < 0 ? OP_SHIFT_RIGHT : OP_SHIFT_LEFT, value,
                        build_long(bits < 0 ? -bits : bits, value->first));
}

static struct expr *loaded(const struct expr *field)
{
    const struct member *member = field->member;
    struct expr *word = shifted_left(as_word(byte_of(field, 0)), -(long)member->bit_offset);
    for (long i = 1; i < bit_field_bytes(member); i++)
        word = build_binary(OP_BIT_OR, word, shifted_left(as_word(byte_of(field, i)), BYTE * i - member->bit_offset));
    word = shifted_left(word, WORD - member->bit_width);
    word = shifted_left(type_is_signed(member->type) ? as_long(word) : word, member->bit_width - WORD);
    return build_conversion(word, type_unqualified(field->type));
}

static void append_store(struct stmt *block, const struct expr *field, struct expr *value)
{
    const struct member *member = field->member;
    struct symbol *bits =
        append_variable(block, "bits", as_word(build_conversion(value, type_unqualified(member->type))));
    unsigned long ones = ~0UL >> (WORD - member->bit_width);
    for (long i = 0; i < bit_field_bytes(member); i++) {
        long shift = member->bit_offset - BYTE * i, mask = (long)((shift < 0 ? ones >> -shift : ones << shift) & 0xff);
        struct expr *kept = build_binary(OP_BIT_AND, byte_of(field, i), build_long(~mask, field->first));
        struct expr *own = build_binary(OP_BIT_AND, shifted_left(use(bits), shift), build_long(mask, field->first));
        append(block, new_expression(build_assign(byte_of(field, i), build_binary(OP_BIT_OR, kept, own))));
    }
}

/* The struct is named once for each byte, so whatever finding it does is done first. */
static void find_once(struct stmt *block, struct expr *object)
{
    if (!has_side_effects(object))
        return;
    if (!is_memory_place(object) && !is_decay(object))
        *object = *use(append_variable(block, "object", clone_expr(object)));
    LIST_EACH(operand, object->operands)
        find_once(block, *operand);
}

static bool expand(struct expr *expr, void *context)
{
    struct expr *field = is_store(expr) ? expr->operands.items[0] : expr;
    if (!is_bit_field(field))
        return true;
    struct stmt *block = new_stmt(STMT_BLOCK, expr->first);
    find_once(block, field->operands.items[0]);
    struct expr *result = loaded(field);
    if (expr->kind == EXPR_ASSIGN) {
        append_store(block, field, expr->operands.items[1]);
    } else if (is_store(expr)) {
        struct expr *amount = expr->kind == EXPR_STEP ? build_integer(1, INT_TYPE, expr->first)
                                                      : use(append_variable(block, "amount", expr->operands.items[1]));
        struct symbol *old = append_variable(block, "old", loaded(field));
        bool is_promoted = field->member->bit_width < BYTE * (int)sizeof(int);
        append_store(block, field,
                     build_binary(expr->op, is_promoted ? build_conversion(use(old), INT_TYPE) : use(old), amount));
        result = expr->is_postfix ? use(old) : result;
    }
    append(block, new_expression(result));
    *expr = (struct expr){
        .kind = EXPR_BLOCK, .type = result->type, .first = expr->first, .last = expr->last, .block = block};
    visit_stmt(block, &(struct visitor){.expr = expand, .context = context});
    return false;
}

void expand_bit_fields(struct stmt *body)
{
    visit_stmt(body, &(struct visitor){.expr = expand});
}
