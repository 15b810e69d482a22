/* sections.c: the shapes of array sections, and their descriptions for the runtime. */
#include "dialects/xcalable/spell.h"

int rank_of(struct expr *expr)
{
    if (!expr)
        return 0;
    if (expr->kind == EXPR_SECTION)
        return rank_of(expr->operands.items[0]) + 1;
    int rank = 0;
    bool is_store = expr->kind == EXPR_ASSIGN || expr->kind == EXPR_UPDATE;
    for (int i = 0; i < expr->operands.count; i++) {
        int own = rank_of(expr->operands.items[i]);
        if (own && rank && expr->kind == EXPR_INDEX)
            error_at(expr->operands.items[i]->first, "a section cannot be the subscript of another");
        else if (own && own != rank && (rank || (is_store && i > 0)))
            error_at(expr->operands.items[i]->first, "this has %d section%s, but the other operand has %d", own,
                     own == 1 ? "" : "s", rank);
        rank = own > rank ? own : rank;
    }
    return rank;
}

/* The chain's base with `count` subscripts of 0. Only its size matters. */
static const char *spell_first_row(struct expander *x, const struct chain *chain, int count)
{
    const char *row = spell(x, chain->base);
    while (count-- > 0)
        row = arena_format("%s[0]", row);
    return row;
}

const char *spell_extent(struct expander *x, const struct chain *chain, int axis)
{
    const struct type *aligned = chain->array ? chain->array->axes.items[axis].type : NULL;
    if (aligned)
        return aligned->kind == TYPE_ARRAY && aligned->length > 0
                   ? arena_format("%ldL", aligned->length)
                   : arena_format("%s.axes[%d].extent", chain->array->layout, axis);
    const struct type *declared = chain->base->kind == EXPR_NAME ? chain->base->symbol->declared_type : NULL;
    const struct type *type = declared ? declared : chain->base->type;
    for (int i = 0; i < axis; i++)
        type = type->base;
    if (type->kind != TYPE_ARRAY || (type->length < 0 && !type->variable_length))
        return NULL;
    if (type->length >= 0)
        return arena_format("%ldL", type->length);
    if (type == declared)
        return spell_long(x, type->variable_length, NULL);
    return arena_format("(long)(sizeof %s / sizeof %s)", spell_first_row(x, chain, axis),
                        spell_first_row(x, chain, axis + 1));
}

static void reject_unknown_length(const struct expr *section)
{
    error_at(section->last, "this section needs a count, because the array's length is not known here");
}

const char *spell_count(struct expander *x, struct expr *section)
{
    expr_list bounds = section->operands;
    if (bounds.items[2])
        return spell_long(x, bounds.items[2], NULL);
    struct chain chain = chain_of(x, section);
    const char *extent = spell_extent(x, &chain, chain.subscripts.count - 1),
               *first = spell_long(x, bounds.items[1], "0");
    if (!extent) {
        reject_unknown_length(section);
        return "0";
    }
    if (!bounds.items[3])
        return bounds.items[1] ? arena_format("(%s - %s)", extent, first) : extent;
    const char *step = spell_long(x, bounds.items[3], NULL);
    return arena_format("(%s > 0 ? (%s - %s + %s - 1) / %s : %s / -%s + 1)", step, extent, first, step, step, first,
                        step);
}

static bool find_remote(struct expr *expr, void *found)
{
    *(bool *)found |= is_remote(expr);
    return true;
}

bool is_describable(struct expander *x, struct expr *expr)
{
    struct chain chain = chain_of(x, expr);
    const struct expr *base = chain.base;
    bool is_remote_part = false;
    visit_expr(chain.base, &(struct visitor){.expr = find_remote, .context = &is_remote_part});
    LIST_EACH(subscript, chain.subscripts)
        if (rank_of((*subscript)->operands.items[1]))
            return false;
    if (is_remote_part || rank_of(chain.base) || (chain.array && chain.subscripts.count != chain.array->axes.count))
        return false;
    return chain.subscripts.count || base->kind == EXPR_DEREFERENCE ||
           (base->kind == EXPR_MEMBER && !base->member->is_bit_field && root_variable(chain.base)) ||
           (base->kind == EXPR_NAME && base->symbol->kind == SYMBOL_VARIABLE && !base->symbol->is_register);
}

static const char *spell_subscripts(struct expander *x, const struct chain *chain)
{
    struct text list = {0};
    LIST_EACH(node, chain->subscripts) {
        struct expr **operands = (*node)->operands.items;
        struct xmp_subscript subscript = {.kind = SUBSCRIPT_INDEX, .first = operands[1]};
        if ((*node)->kind == EXPR_SECTION)
            subscript = (struct xmp_subscript){SUBSCRIPT_RANGE, operands[1], operands[2], operands[3], NULL};
        add_entry(&list, "%s", spell_subscript(x, &subscript, false, 0));
    }
    return arena_format(".rank = %d, .subscripts = (const ferry_subscript[]){%s}", chain->subscripts.count, list.data);
}

static const char *spell_strides(struct expander *x, const struct chain *chain)
{
    struct text list = {0};
    for (int axis = 0; axis < chain->subscripts.count; axis++) {
        const struct expr *subscript = chain->subscripts.items[axis];
        const char *extent = spell_extent(x, chain, axis);
        if (!extent && subscript->kind == EXPR_SECTION && !subscript->operands.items[2])
            reject_unknown_length(subscript);
        add_entry(&list, "{(ferry_size)%s, (long)sizeof %s}", extent ? extent : "0",
                  spell_first_row(x, chain, axis + 1));
    }
    return arena_format("(const ferry_stride[]){%s}", list.data);
}

/* In `host_data` a name stands for the device's copy, but the runtime knows that copy by its host address. */
static bool keep_host_address(struct expander *x, struct expr *base)
{
    const struct symbol *variable = root_variable(base);
    struct scope *aliasing = variable ? aliasing_scope(x, variable) : NULL;
    if (!aliasing)
        return false;
    while (base->kind != EXPR_NAME)
        base = base->operands.items[0];
    const char *address = scope_constant(x, aliasing, arena_format("__typeof__(%s) *", variable->name), "host",
                                         arena_format("&%s", variable->name));
    substitute(x, base, arena_format("(*%s)", address));
    return true;
}

const char *describe_section(struct expander *x, struct expr *expr, bool on_device)
{
    struct chain chain = chain_of(x, expr);
    const char *fields;
    on_device |= !chain.array && keep_host_address(x, chain.base);
    if (chain.array)
        fields = arena_format(".array = %s, %s", chain.array->descriptor, spell_subscripts(x, &chain));
    else if (chain.subscripts.count)
        fields = arena_format(".base = (void *)%s, .axes = %s, %s", spell(x, chain.base), spell_strides(x, &chain),
                              spell_subscripts(x, &chain));
    else
        fields = arena_format(".base = (void *)&%s", spell(x, expr));
    return arena_format("&(const ferry_section){.name = %s, %s, .on_device = %d}",
                        text_quoted(tokens_string(chain.base->first, chain.base->last)), fields, on_device);
}
