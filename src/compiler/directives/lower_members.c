/* lower_members.c: a clause that names a member, as in u.x or v->p[0:n], maps only that part of the struct. The other
 * members that the region uses are mapped implicitly, and the runtime puts them in the same block. */
#include "directives/reader.h"
#include "ir/private.h"
#include "ir/tree.h"

struct siblings {
    struct expr *object;
    data_list *data;
    int named;      /* how many items came from clauses */
    unsigned flags; /* of every new item */
};

static bool is_on_path(const struct expr *part, const struct expr *item)
{
    return expr_equal(part, item) || (item->operands.count && is_on_path(part, item->operands.items[0]));
}

static struct expr *object_of(struct expr *member)
{
    while (member->kind == EXPR_MEMBER)
        member = member->operands.items[0];
    return member;
}

/* Whether the item is `place`, a struct around it, or a section that holds it. */
static bool covers(struct expr *item, struct expr *place)
{
    struct expr *object = object_of(place);
    if (item->kind == EXPR_SECTION)
        return object->operands.count && expr_equal(section_base(item), section_base(object));
    return object_of(item) == item ? expr_equal(item, object) : is_on_path(item, place);
}

static void add_sibling(struct siblings *s, struct expr *place, bool is_written)
{
    if (place->kind == EXPR_MEMBER && place->member->is_bit_field)
        place = place->operands.items[0];
    bool is_const = innermost_element(place->type)->qualifiers & QUALIFIER_CONST;
    unsigned flags = s->flags | (is_written && !is_const ? FERRY_MAP_FROM : 0);
    for (int i = 0; i < s->data->count; i++) {
        struct data_item *item = &s->data->items[i];
        if (i >= s->named && expr_equal(item->expr, place))
            item->flags |= flags;
        bool is_part = place->type->kind == TYPE_ARRAY && is_on_path(place, item->expr);
        if (!(item->flags & FERRY_MAP_POINTER_ONLY) && (covers(item->expr, place) || is_part))
            return;
    }
    if (type_is_complete(place->type))
        LIST_PUSH(*s->data,
                  (struct data_item){.expr = clone_expr(place), .name = root_variable(place)->name, .flags = flags});
}

static void add_members(struct siblings *s, struct expr *place, bool is_written)
{
    if (place->type->kind != TYPE_RECORD || place->type->record->is_union) {
        add_sibling(s, place, is_written);
        return;
    }
    LIST_EACH(member, place->type->record->members)
        add_members(s, build_member(clone_expr(place), member), is_written);
}

static bool find_sibling(struct expr *expr, void *context)
{
    struct siblings *s = context;
    bool may_write = is_store(expr) || expr->kind == EXPR_ADDRESS || is_decay(expr);
    struct expr *place = may_write ? expr->operands.items[0] : expr;
    if (expr_equal(object_of(place), s->object)) {
        add_members(s, place, may_write);
        return may_write;
    }
    /* The pointer itself is passed on, so any member may be used. */
    if (s->object->kind == EXPR_DEREFERENCE && expr_equal(expr, s->object->operands.items[0]))
        add_members(s, s->object, !(s->object->type->qualifiers & QUALIFIER_CONST));
    return true;
}

void map_siblings(struct expr *item, unsigned flags, struct stmt *body, data_list *data)
{
    struct siblings s = {.data = data, .named = data->count, .flags = flags | FERRY_MAP_TO | FERRY_MAP_IMPLICIT};
    for (; item->operands.count; item = item->operands.items[0]) {
        s.object = item->operands.items[0];
        if (item->kind == EXPR_MEMBER && (s.object->kind == EXPR_NAME || s.object->kind == EXPR_DEREFERENCE))
            visit_stmt(body, &(struct visitor){.expr = find_sibling, .context = &s});
    }
}
