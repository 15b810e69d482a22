#include "ir/extents.h"

#include "ir/tree.h"

static struct symbol *extent_named(const struct type *array)
{
    struct symbol *variable = array->variable_length->kind == EXPR_NAME ? array->variable_length->symbol : NULL;
    return variable && facts_of(variable)->is_extent ? variable : NULL;
}

static struct symbol *name_extent(const struct type *array)
{
    struct symbol *extent = new_variable("extent", LONG_TYPE, array->variable_length->first);
    facts_of(extent)->is_extent = true;
    *array->variable_length = *use(extent);
    return extent;
}

static bool is_derived(const struct type *type)
{
    return type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;
}

/* `lvalue` is host text for an object of this type. */
static void spell_outer_extents(const struct type *type, const char *lvalue, bool is_of_typedef)
{
    for (; is_derived(type); type = type->base, lvalue = arena_format("%s[0]", lvalue)) {
        if (!type->variable_length || (extent_named(type) && !facts_of(extent_named(type))->host_spelling))
            continue;
        struct symbol *extent = extent_named(type) ? extent_named(type) : name_extent(type);
        if (facts_of(extent)->is_of_typedef)
            continue;
        facts_of(extent)->is_of_typedef = is_of_typedef;
        facts_of(extent)->host_spelling =
            arena_format("(long)(sizeof %s[0] ? sizeof %s / sizeof %s[0] : 0)", lvalue, lvalue, lvalue);
    }
}

void name_typedef_extents(const struct symbol *name)
{
    spell_outer_extents(name->type, arena_format("(*(%s *)&ferry_this_module)", name->name), true);
}

static bool name_in_expr(struct expr *expr, void *context)
{
    (void)context;
    if (expr->kind == EXPR_NAME && type_is_variably_modified(expr->type))
        spell_outer_extents(expr->type, expr->symbol->name, false);
    return true;
}

static void declare_extents(const struct type *type, struct stmt *block)
{
    for (; is_derived(type); type = type->base) {
        if (!type->variable_length || extent_named(type))
            continue;
        struct expr *length = clone_expr(type->variable_length);
        visit_expr(length, &(struct visitor){.expr = name_in_expr});
        append(block, new_declaration(name_extent(type), length));
    }
}

static bool name_in_stmt(struct stmt *stmt, void *context)
{
    (void)context;
    stmt_list children = stmt->children;
    stmt->children = (stmt_list){0};
    LIST_EACH(child, children) {
        if ((*child)->kind == STMT_DECLARATION)
            declare_extents((*child)->symbol->type, stmt);
        append(stmt, *child);
    }
    return true;
}

void name_extents(struct stmt *body)
{
    visit_stmt(body, &(struct visitor){.stmt = name_in_stmt});
    visit_stmt(body, &(struct visitor){.expr = name_in_expr});
}

struct stmt *name_function_extents(struct function *function, struct stmt *body)
{
    struct stmt *block = new_stmt(STMT_BLOCK, body->first);
    LIST_EACH(parameter, function->parameters)
        declare_extents((*parameter)->type, block);
    name_extents(body);
    append(block, body);
    return block;
}

const struct type *fixed_element(const struct type *type)
{
    while (type->kind == TYPE_ARRAY && type_has_variable_size(type))
        type = type->base;
    return type;
}

struct expr *flat_length(const struct type *type, const struct token *at)
{
    struct expr *length = build_long(1, at);
    for (; type != fixed_element(type); type = type->base)
        length = fold(OP_MULTIPLY, length, build_length(type, at));
    return length;
}
