/* scratch.c: liveness for aggregates, one number at a time. In a copy of the code, a scalar stands for that number:
 *
 *     gap.x = a; gap.y = b; use(gap);    becomes, for gap.x,    x = a; other = b; use(x);
 */
#include "analysis/scratch.h"

#include "analysis/flow.h"
#include "ir/tree.h"

enum { MOST_PARTS = 32 };

struct part {
    long offset, bytes;
};
typedef LIST(struct part) part_list;

/* False if there are too many, or they overlap. */
static bool list_parts(const struct type *type, long offset, part_list *parts)
{
    if (type_is_scalar(type)) {
        LIST_PUSH(*parts, (struct part){offset, type_size(type)});
        return parts->count <= MOST_PARTS && !(type->qualifiers & QUALIFIER_VOLATILE);
    }
    bool is_simple =
        type->kind == TYPE_ARRAY ? type_size(type) > 0 : type->kind == TYPE_RECORD && !type->record->is_union;
    for (long i = 0; is_simple && type->kind == TYPE_ARRAY && i < type->length; i++)
        is_simple = list_parts(type->base, offset + i * type_size(type->base), parts);
    for (int i = 0; is_simple && type->kind == TYPE_RECORD && i < type->record->members.count; i++) {
        const struct member *member = &type->record->members.items[i];
        is_simple = !member->is_bit_field && list_parts(member->type, offset + member->offset, parts);
    }
    return is_simple;
}

/* The array or struct of which `place` is an element or a member; or null. */
static const struct expr *whole_of(const struct expr *place)
{
    if (place->kind != EXPR_MEMBER && place->kind != EXPR_INDEX)
        return NULL;
    const struct expr *first = place->operands.items[0];
    return place->kind == EXPR_MEMBER ? first : is_decay(first) ? first->operands.items[0] : NULL;
}

bool is_part_of(const struct expr *place, const struct symbol *variable)
{
    return whole_of(place) ? is_part_of(whole_of(place), variable)
                           : place->kind == EXPR_NAME && place->symbol == variable;
}

/* Negative if a subscript varies. */
static long offset_of(const struct expr *place)
{
    long index = 0, outer = whole_of(place) ? offset_of(whole_of(place)) : 0;
    if (outer < 0 || (place->kind == EXPR_INDEX && !constant_integer(place->operands.items[1], &index)))
        return -1;
    return outer + (place->kind == EXPR_MEMBER ? place->member->offset : index * type_size(place->type));
}

struct stand_in {
    const struct symbol *variable;
    struct part part;
    struct symbol *scalar, *other;
};

static bool substitute(struct expr *expr, void *context)
{
    const struct stand_in *s = context;
    struct expr *place = expr->kind == EXPR_ASSIGN ? expr->operands.items[0] : expr;
    long offset = is_part_of(place, s->variable) ? offset_of(place) : -1;
    if (offset < 0 && (expr->kind != EXPR_NAME || expr->symbol != s->variable))
        return true;
    bool holds_part = offset <= s->part.offset && s->part.offset < offset + type_size(place->type);
    overwrite(place, use(holds_part ? s->scalar : s->other));
    return place != expr;
}

static struct stmt *with_stand_in(struct stmt *body, struct symbol *variable, struct part part, struct symbol **scalar)
{
    struct stand_in s = {variable, part, new_variable("part", INT_TYPE, variable->token),
                         new_variable("other", INT_TYPE, variable->token)};
    struct stmt *copy = clone_stmt(body);
    visit_stmt(copy, &(struct visitor){.expr = substitute, .context = &s});
    *scalar = s.scalar;
    return copy;
}

struct scratch_use scratch_use_of(struct stmt *body, struct symbol *variable)
{
    part_list parts = {0};
    struct scratch_use how = {.is_fresh = list_parts(variable->type, 0, &parts), .is_always_written = true};
    for (int i = 0; how.is_fresh && i < parts.count; i++) {
        struct symbol *scalar = NULL;
        struct stmt *copy = with_stand_in(body, variable, parts.items[i], &scalar);
        how.is_fresh = !reads_before_writing(copy, scalar);
        how.is_always_written &= always_writes(copy, scalar);
        how.is_read |= count_mentions(copy, scalar) > count_stores(copy, scalar, true);
    }
    return how;
}

bool has_part_read_later(const struct function *function, const struct token *loop, struct symbol *variable)
{
    part_list parts = {0};
    bool is_read = !list_parts(variable->type, 0, &parts);
    for (int i = 0; !is_read && i < parts.count; i++) {
        struct function copy = *function;
        struct symbol *scalar = NULL;
        copy.body = with_stand_in(function->body, variable, parts.items[i], &scalar);
        scalar->name = variable->name; /* as a clause would spell it */
        is_read = is_read_later_in(&copy, loop, scalar);
    }
    return is_read;
}
