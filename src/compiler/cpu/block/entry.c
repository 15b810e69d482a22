/* entry.c: loop-invariant code motion for a whole grid. What depends only on a kernel's arguments is computed once, on
 * entry, and later passes take it for an argument.
 *
 *     int half = p.n / 2; if (i < half) a[i] = b[d != 0 ? i % d : 0];
 * becomes
 *     on entry { n = p.n; half = n / 2; }    if (i < half) a[i] = b[i % d];    assuming d != 0
 *
 * Only a copy that has a general version behind it may assume anything. */
#include "cpu/block/block.h"
#include "normalise/body.h"
#include "normalise/normalise.h"

struct hoister {
    const struct grid *grid;
    struct thread_code *code;
    usage uses;
};

/* Kernels change only copies of their arguments. */
static bool is_member_of_argument(const struct hoister *h, struct expr *expr)
{
    struct expr *whole = expr;
    while (whole->kind == EXPR_MEMBER)
        whole = whole->operands.items[0];
    return whole != expr && whole->kind == EXPR_NAME && find_capture(h->grid->kernel.captures, whole->symbol) &&
           type_is_scalar(expr->type) && !expr->member->is_bit_field && is_quiet(expr);
}

static bool hoist_member(struct expr *expr, void *context)
{
    const struct hoister *h = context;
    if (!is_member_of_argument(h, expr))
        return true;
    struct symbol *variable = NULL;
    LIST_EACH(known, h->code->entry->children)
        if (expr_equal((*known)->initializer->value, expr))
            variable = (*known)->symbol;
    overwrite(expr, use(variable ? variable : append_variable(h->code->entry, expr->member->name, clone_expr(expr))));
    return false;
}

bool is_known_on_entry(const struct grid *grid, const struct thread_code *code, struct expr *value)
{
    if (!is_invariant(value, (usage){0}))
        return false;
    LIST_EACH(used, usage_of(new_expression(value))) {
        bool is_known = find_capture(grid->kernel.captures, used->symbol);
        LIST_EACH(declaration, code->entry->children)
            is_known |= (*declaration)->symbol == used->symbol;
        if (!is_known)
            return false;
    }
    return true;
}

/* No division of a kernel traps, so a whole value is safe to compute anywhere. */
static void hoist_declaration(struct stmt *out, struct stmt *stmt, void *context)
{
    const struct hoister *h = context;
    struct expr *value = stmt->kind == STMT_DECLARATION && stmt->initializer ? stmt->initializer->value : NULL;
    bool moves = value && type_is_integer(stmt->symbol->type) && is_quiet(use(stmt->symbol)) &&
                 !stmt->symbol->has_static_storage && !may_change(h->uses, stmt->symbol) &&
                 is_known_on_entry(h->grid, h->code, value);
    append(moves ? h->code->entry : out, stmt);
}

void hoist_to_entry(const struct options *options, const struct grid *grid, struct thread_code *code)
{
    struct hoister h = {grid, code, usage_of(code->body)};
    code->entry = new_stmt(STMT_BLOCK, code->body->first);
    visit_stmt(code->body, &(struct visitor){.expr = hoist_member, .context = &h});
    if (code->entry->children.count)
        propagate_values(&(struct body){.tree = code->body, .options = options});
    rewrite_statements(code->body, hoist_declaration, &h);
}

void assume_on_entry(struct thread_code *code, struct expr *test)
{
    struct expr *rest = code->assumed;
    long holds = 0;
    if (constant_integer(test, &holds) && holds)
        return;
    for (; rest && rest->kind == EXPR_BINARY && rest->op == OP_AND; rest = rest->operands.items[0])
        if (expr_equal(rest->operands.items[1], test))
            return;
    if (!rest || !expr_equal(rest, test))
        code->assumed = build_both(code->assumed, test);
}

/* `test ? a / b : c`, or a shift, where the test is about b. */
static bool assume_operand(struct expr *choice, void *context)
{
    const struct hoister *h = context;
    struct expr *then = choice->kind == EXPR_CHOICE ? choice->operands.items[1] : NULL, *operation = then;
    while (operation && operation->kind == EXPR_CAST)
        operation = operation->operands.items[0];
    if (!operation || operation->kind != EXPR_BINARY || operation->op < OP_DIVIDE || operation->op > OP_SHIFT_RIGHT ||
        !type_is_integer(operation->type) || !choice->operands.items[0]->first->file->is_system ||
        !is_known_on_entry(h->grid, h->code, choice->operands.items[0]))
        return true;
    assume_on_entry(h->code, choice->operands.items[0]);
    *choice = *build_conversion(then, choice->type);
    return assume_operand(choice, context);
}

void assume_usual_operands(const struct grid *grid, struct thread_code *code)
{
    visit_stmt(code->body,
               &(struct visitor){.expr = assume_operand, .context = &(struct hoister){.grid = grid, .code = code}});
}
