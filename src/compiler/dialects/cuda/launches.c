/* launches.c: finds the kernels whose launches all give the same constant block, as in
 *
 *     dim3 block(16, 16); product<<<grid, block>>>(a, b, c);
 *
 * The answer is only a guess at what runs, since a launch still tests it. */
#include "c/parse.h"
#include "c/typing.h"
#include "dialects/cuda/kernel.h"
#include "ir/symbol_map.h"
#include "ir/usage.h"

#include <string.h>

enum { MOST_DEFINITIONS = 8 };

struct search {
    struct grid *grid;
    usage uses;          /* of the host function */
    symbol_map values;   /* the initializers of its variables */
    bool has_other_uses; /* of the kernel */
};

/* What a variable that never changes starts as, or null. */
static const struct initializer *lasting_value(const struct search *s, const struct expr *name)
{
    if (name->kind != EXPR_NAME || may_change(s->uses, name->symbol))
        return NULL;
    bool is_constant = name->symbol->type->qualifiers & QUALIFIER_CONST;
    return name->symbol->has_static_storage ? (is_constant ? name->symbol->initializer : NULL)
                                            : symbol_map_find(&s->values, name->symbol);
}

static bool put_value(struct expr *expr, void *context)
{
    const struct initializer *value = type_is_integer(expr->type) ? lasting_value(context, expr) : NULL;
    if (value && value->value)
        *expr = *clone_expr(value->value);
    return !value;
}

static long constant_extent(struct search *s, const struct expr *value)
{
    long extent = 0;
    struct expr *copy = clone_expr(value);
    for (int depth = 0; depth < MOST_DEFINITIONS && !constant_integer_leniently(copy, &extent); depth++)
        visit_expr(copy, &(struct visitor){.expr = put_value, .context = s});
    return extent > 0 && extent <= MOST_BLOCK_THREADS ? extent : 0;
}

static void note_block(struct search *s, struct expr *block)
{
    const struct initializer *given = block->kind == EXPR_COMPOUND ? block->initializer : lasting_value(s, block);
    if (given && given->value && given->value->kind == EXPR_COMPOUND)
        given = given->value->initializer;
    long extents[AXES] = {0}, *usual = s->grid->usual_block;
    for (int i = 0; given && i < given->parts.count; i++)
        extents[given->parts.items[i]->member->name[0] - 'x'] = constant_extent(s, given->parts.items[i]->value);
    long threads = extents[0] * extents[1] * extents[2];
    s->has_other_uses |=
        !threads || threads > MOST_BLOCK_THREADS || (usual[0] && memcmp(usual, extents, sizeof extents) != 0);
    memcpy(usual, extents, sizeof extents);
}

/* A launch has become `(ferry_grid_configure(grid, block, ...), kernel)(arguments)`. */
static bool find_launch(struct expr *expr, void *context)
{
    struct search *s = context;
    struct expr **operands = expr->operands.items;
    const struct symbol *first =
        expr->kind == EXPR_BINARY && expr->op == OP_COMMA ? called_function(operands[0]) : NULL;
    if (first && !strcmp(first->name, "ferry_grid_configure") && expr_mentions(operands[1], s->grid->function)) {
        note_block(s, operands[0]->operands.items[2]);
        return false;
    }
    s->has_other_uses |= expr->kind == EXPR_NAME && expr->symbol == s->grid->function;
    return true;
}

static bool note_value(struct stmt *stmt, void *context)
{
    if (stmt->kind == STMT_DECLARATION && stmt->initializer)
        symbol_map_set(&((struct search *)context)->values, stmt->symbol, stmt->initializer);
    return true;
}

static bool names_kernel(const struct function *function, const struct grid *grid)
{
    for (const struct token *token = function->open_brace; token < function->last; token++)
        if (token->name == grid->function->token->name)
            return true;
    return false;
}

void find_usual_block(struct module *module, struct grid *grid)
{
    struct search s = {.grid = grid};
    LIST_EACH(declaration, module->unit->declarations) {
        struct function *function = declaration->symbol->function;
        visit_initializer(declaration->symbol->initializer, &(struct visitor){.expr = find_launch, .context = &s});
        if (!function || declaration->symbol->spaces || !names_kernel(function, grid))
            continue;
        struct stmt *body = parse_function_body(module->unit, function);
        s.uses = usage_of(body);
        visit_stmt(body, &(struct visitor){note_value, find_launch, &s});
    }
    if (s.has_other_uses)
        grid->usual_block[0] = 0;
}
