/* unflatten.c: the inverse of loop coalescing. A parallel loop over n * m elements that divides its index by m gets two
 * dimensions, so that its rows, strides and edges show.
 *
 *     loop (k < n * m) b[k] = a[k % m * n + k / m];
 * becomes
 *     loop (i < n) (j < m) b[i * m + j] = a[j * n + i];
 *
 * If n and m are both negative the product is not, and the quotients then run from n + 1 to 0. */
#include "analysis/analysis.h"
#include "ferry/spread.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"
#include "normalise/simplify.h"

enum { SHORTEST_ROW = 16 };

struct grid_search {
    const struct dimension *flat;
    struct expr *rows, *columns;
    struct symbol *row, *column;
};

static bool divides_index(const struct grid_search *s, struct expr *expr)
{
    return expr->kind == EXPR_BINARY && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) &&
           expr->operands.items[0]->kind == EXPR_NAME && expr->operands.items[0]->symbol == s->flat->index;
}

/* What `product` has besides this factor, or null. */
static struct expr *cofactor(struct expr *product, struct expr *factor)
{
    if (product->kind == EXPR_INTEGER && factor->kind == EXPR_INTEGER && factor->integer > 0 &&
        product->integer % factor->integer == 0)
        return build_integer(product->integer / factor->integer, product->type, product->first);
    if (product->kind != EXPR_BINARY || product->op != OP_MULTIPLY)
        return NULL;
    for (int i = 0; i < 2; i++)
        if (expr_equal(product->operands.items[i], factor))
            return clone_expr(product->operands.items[!i]);
    return NULL;
}

static bool find_divisor(struct expr *expr, void *context)
{
    struct grid_search *s = context;
    struct expr *divisor = !s->rows && divides_index(s, expr) ? expr->operands.items[1] : NULL;
    if (divisor && (divisor->kind != EXPR_INTEGER || divisor->integer >= SHORTEST_ROW)) {
        s->columns = clone_expr(divisor);
        s->rows = cofactor(s->flat->bound, divisor);
    }
    return !s->rows;
}

static bool use_row_and_column(struct expr *expr, void *context)
{
    const struct grid_search *s = context;
    if (divides_index(s, expr) && expr_equal(expr->operands.items[1], s->columns))
        overwrite(expr, use(expr->op == OP_DIVIDE ? s->row : s->column));
    else if (expr->kind == EXPR_NAME && expr->symbol == s->flat->index)
        overwrite(expr,
                  build_binary(OP_ADD, build_binary(OP_MULTIPLY, use(s->row), clone_expr(s->columns)), use(s->column)));
    return true;
}

/* Nothing may show which thread runs an iteration, or which is the last. */
static bool has_free_order(const struct construct *loop)
{
    LIST_EACH(item, loop->privates)
        if ((item->flags & (PRIVATE_FIRST | PRIVATE_LAST)) || item->linear_step)
            return false;
    return loop->forks && !loop->chunk && !loop->gang_chunk && !loop->is_ordered && !loop->operands.count &&
           !loop->value;
}

static bool counts_from_zero(const struct dimension *flat)
{
    const struct type *type = flat->index->type;
    long first, step;
    return type_is_integer(type) && type_is_signed(type) && type->kind == flat->bound->type->kind &&
           flat->test == OP_LESS && constant_integer(flat->first, &first) && !first &&
           constant_integer(flat->step, &step) && step == 1;
}

static struct expr *if_negative(const struct expr *number, struct expr *then, struct expr *otherwise)
{
    struct expr *zero = build_integer(0, INT_TYPE, number->first);
    struct expr *choice = build_choice(build_binary(OP_LESS, clone_expr(number), zero), then, otherwise);
    simplify(choice, NULL);
    return choice;
}

static bool unflatten(struct body *body, struct stmt *loop)
{
    struct construct *construct = loop->construct;
    struct dimension flat = construct->nest.items[0];
    struct grid_search s = {.flat = &flat};
    if (construct->nest.count > 1 || !has_free_order(construct) || !counts_from_zero(&flat))
        return false;
    visit_stmt(loop->body, &(struct visitor){.expr = find_divisor, .context = &s});
    if (!s.rows)
        return false;
    struct loop_changes changes = changes_in(body, loop);
    if (!keeps_value(&changes, flat.bound) || may_change(changes.uses, flat.index) || observes_threads(loop->body))
        return false;
    const struct token *at = loop->first;
    const struct type *type = flat.index->type;
    s.row = new_variable("row", type, at);
    s.column = new_variable("column", type, at);
    visit_stmt(loop->body, &(struct visitor){.expr = use_row_and_column, .context = &s});
    struct expr *one = build_integer(1, type, at), *lowest = build_binary(OP_ADD, clone_expr(s.rows), clone_expr(one));
    struct expr *width = if_negative(s.columns, build_unary(OP_NEGATE, clone_expr(s.columns)), clone_expr(s.columns));
    construct->nest.items[0] = (struct dimension){s.row, if_negative(s.columns, lowest, flat.first),
                                                  if_negative(s.columns, one, s.rows), flat.step, OP_LESS};
    LIST_PUSH(construct->nest,
              (struct dimension){s.column, build_integer(0, type, at), width, build_long(1, at), OP_LESS});
    return true;
}

struct unflattener {
    struct body *body;
    bool has_changed;
};

static bool unflatten_outermost(struct stmt *stmt, void *context)
{
    struct unflattener *u = context;
    if (is_construct(stmt, CONSTRUCT_LOOP))
        u->has_changed |= unflatten(u->body, stmt);
    return stmt->kind != STMT_CONSTRUCT;
}

/* Whether the program says how many iterations a device gets. */
static bool counts_iterations(const struct region *region)
{
    LIST_EACH(request, region->spread_requests)
        if (request->flags & (FERRY_SPREAD_CHUNK | FERRY_SPREAD_BLOCKS))
            return true;
    return false;
}

/* Gangs that run several loops may count on getting the same iterations of each. */
void unflatten_loops(struct body *body)
{
    struct unflattener u = {.body = body};
    if (!body->action || counts_iterations(body->action->region) ||
        !(body->action->region->is_splittable || is_construct(sole_statement(body->tree), CONSTRUCT_LOOP)))
        return;
    find_roles(body);
    visit_stmt(body->tree, &(struct visitor){.stmt = unflatten_outermost, .context = &u});
    if (u.has_changed)
        propagate_values(body);
}
