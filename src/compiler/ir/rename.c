/* rename.c: alpha-renaming, so that a copy of some code can stand beside the original. */
#include "ir/symbol_map.h"
#include "ir/tree.h"

static bool rename_in_expr(struct expr *expr, void *twins);

static const struct type *renamed_type(const struct type *type, symbol_map *twins)
{
    type = with_own_lengths(type);
    for (const struct type *part = type; part; part = part->base)
        visit_expr(part->variable_length, &(struct visitor){.expr = rename_in_expr, .context = twins});
    return type;
}

struct symbol *twin_of(const struct symbol *variable)
{
    struct symbol *twin = new_variable(variable->name, variable->type, variable->token);
    twin->type = type_qualified(twin->type, innermost_element(variable->type)->qualifiers & ~(unsigned)QUALIFIER_CONST);
    twin->kind = variable->kind;
    twin->alignment = variable->alignment;
    twin->has_cleanup = variable->has_cleanup;
    facts_of(twin)->is_extent = variable->facts && variable->facts->is_extent;
    return twin;
}

struct renaming {
    symbol_map twins;
    symbol_list variables; /* the twins, whose types may mention each other */
};

static void add_twin(struct renaming *renaming, const struct symbol *variable)
{
    if (!variable || variable->has_static_storage || variable->spaces)
        return;
    struct symbol *twin = twin_of(variable);
    symbol_map_set(&renaming->twins, variable, twin);
    LIST_PUSH(renaming->variables, twin);
}

static bool add_twins(struct stmt *stmt, void *context)
{
    struct renaming *renaming = context;
    if (stmt->kind == STMT_LABEL) {
        symbol_map_set(&renaming->twins, stmt->symbol,
                       symbol_create(SYMBOL_LABEL, stmt->symbol->name, NULL, stmt->first));
    } else if (stmt->kind == STMT_DECLARATION) {
        add_twin(renaming, stmt->symbol);
    } else if (stmt->kind == STMT_CONSTRUCT) {
        add_twin(renaming, stmt->construct->symbol);
        LIST_EACH(dimension, stmt->construct->nest)
            add_twin(renaming, dimension->index);
    }
    return true;
}

static void rename_symbol(struct symbol **symbol, const symbol_map *twins)
{
    struct symbol *twin = symbol_map_find(twins, *symbol);
    if (twin)
        *symbol = twin;
}

static bool rename_in_expr(struct expr *expr, void *twins)
{
    expr->type = renamed_type(expr->type, twins);
    if (expr->kind == EXPR_SIZEOF)
        expr->measured = renamed_type(expr->measured, twins);
    struct symbol *twin = expr->kind == EXPR_NAME ? symbol_map_find(twins, expr->symbol) : NULL;
    if (twin) {
        expr->symbol = twin;
        expr->type = twin->type;
    }
    return !twin;
}

static bool rename_in_stmt(struct stmt *stmt, void *twins)
{
    rename_symbol(&stmt->symbol, twins);
    if (stmt->kind != STMT_CONSTRUCT)
        return true;
    rename_symbol(&stmt->construct->symbol, twins);
    LIST_EACH(dimension, stmt->construct->nest)
        rename_symbol(&dimension->index, twins);
    LIST_EACH(shared, stmt->construct->shared)
        rename_symbol(shared, twins);
    return true;
}

void rename_apart(struct stmt *stmt)
{
    struct renaming renaming = {0};
    visit_stmt(stmt, &(struct visitor){.stmt = add_twins, .context = &renaming});
    LIST_EACH(twin, renaming.variables)
        (*twin)->type = renamed_type((*twin)->type, &renaming.twins);
    visit_stmt(stmt, &(struct visitor){rename_in_stmt, rename_in_expr, &renaming.twins});
}

struct stmt *clone_apart(const struct stmt *stmt)
{
    struct stmt *copy = clone_stmt(stmt);
    rename_apart(copy);
    return copy;
}
