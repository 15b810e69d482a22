/* atomics.c: instruction selection for atomics. One that no instruction does stays a compare-and-swap loop.
 *
 *     atomic { if (value < x) value = x; }
 * becomes
 *     operand = x; atomic max (operand) { if (value < operand) value = operand; }
 *
 * The instruction gives the old value, and the body then runs on that copy, for what it captures. */
#include "gpu/gpu.h"
#include "ir/tree.h"

struct selection {
    struct symbol *value;
    enum atomic_instruction instruction;
    struct expr *operand;
};

static bool is_value(const struct selection *s, struct expr *expr)
{
    return named_variable(expr) == s->value;
}

static void select_instruction(struct selection *s, enum atomic_instruction instruction, struct expr *operand)
{
    if (!expr_mentions(operand, s->value) && !has_side_effects(operand)) {
        s->instruction = instruction;
        s->operand = operand;
    }
}

/* Only these have the same result in any wider type. */
static void select_operation(struct selection *s, enum operator op, struct expr *operand)
{
    static const enum atomic_instruction instructions[] = {
        [OP_ADD] = ATOMIC_ADD, [OP_BIT_AND] = ATOMIC_AND, [OP_BIT_OR] = ATOMIC_OR, [OP_BIT_XOR] = ATOMIC_XOR};
    bool is_exact = operand->type->kind == s->value->type->kind;
    if ((op == OP_MIN || op == OP_MAX) && is_exact)
        select_instruction(s, op == OP_MIN ? ATOMIC_MIN : ATOMIC_MAX, operand);
    else if (op <= OP_BIT_XOR &&
             (type_is_integer(s->value->type) ? type_is_integer(operand->type) : is_exact && op == OP_ADD))
        select_instruction(s, instructions[op], operand);
}

/* The value becomes `chosen` if the comparison holds, or with `is_negated` if it does not. */
static void select_extreme(struct selection *s, struct expr *comparison, bool is_negated, struct expr *chosen)
{
    if (comparison->kind != EXPR_BINARY || comparison->op < OP_LESS || comparison->op > OP_GREATER_EQUAL ||
        !type_is_integer(s->value->type))
        return;
    bool value_is_left = is_value(s, comparison->operands.items[0]);
    struct expr *other = comparison->operands.items[value_is_left];
    bool is_less = comparison->op == OP_LESS || comparison->op == OP_LESS_EQUAL;
    if (is_value(s, comparison->operands.items[!value_is_left]) && expr_equal(other, chosen))
        select_operation(s, (is_less == value_is_left) != is_negated ? OP_MAX : OP_MIN, chosen);
}

static void select_for_store(struct selection *s, struct expr *store)
{
    if (store->kind == EXPR_STEP)
        return;
    struct expr *result = without_conversions(store->operands.items[1]), **parts = result->operands.items;
    if (store->kind == EXPR_UPDATE)
        select_operation(s, store->op, store->operands.items[1]);
    else if (!expr_mentions(result, s->value))
        select_instruction(s, ATOMIC_EXCHANGE, store->operands.items[1]);
    else if (result->kind == EXPR_BINARY && (is_value(s, parts[0]) || is_value(s, parts[1])))
        select_operation(s, result->op, parts[is_value(s, parts[0])]);
    else if (result->kind == EXPR_CHOICE && parts[1] && (is_value(s, parts[1]) || is_value(s, parts[2])))
        select_extreme(s, parts[0], is_value(s, parts[1]), parts[is_value(s, parts[1]) ? 2 : 1]);
}

static bool stores_value(const struct selection *s, const struct expr *expr)
{
    return expr && is_store(expr) && is_value(s, expr->operands.items[0]);
}

/* The statement that changes the value, and whatever captures it before or after. */
static void select_for_statement(struct selection *s, struct stmt *stmt)
{
    struct stmt *then = stmt->kind == STMT_IF && !stmt->otherwise ? sole_statement(stmt->body) : NULL;
    struct expr *expr = stmt->kind == STMT_EXPRESSION ? stmt->expr : NULL;
    if (expr && expr->kind == EXPR_ASSIGN && !stores_value(s, expr))
        expr = without_conversions(expr->operands.items[1]);
    if (stores_value(s, expr))
        select_for_store(s, expr);
    else if (then && then->kind == STMT_EXPRESSION && stores_value(s, then->expr) && then->expr->kind == EXPR_ASSIGN)
        select_extreme(s, stmt->expr, false, then->expr->operands.items[1]);
    LIST_EACH(child, stmt->children)
        if (stmt->kind == STMT_BLOCK)
            select_for_statement(s, *child);
}

static bool select_in(struct stmt *stmt, void *context)
{
    (void)context;
    if (!is_construct(stmt, CONSTRUCT_ATOMIC))
        return true;
    struct construct *atomic = stmt->construct;
    struct selection s = {.value = atomic->symbol};
    const struct type *type = s.value->type;
    if (atomic->operands.count)
        atomic->instruction = ATOMIC_ADD;
    else if ((type_size(type) == 4 || type_size(type) == 8) && type->kind != TYPE_COMPLEX &&
             count_stores(stmt->body, s.value, false) == 1)
        select_for_statement(&s, stmt->body);
    if (!s.instruction)
        return false;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    struct expr *operand = append_value(block, "operand", clone_expr(s.operand));
    replace_in_stmt(stmt->body, s.operand, operand);
    atomic->instruction = s.instruction;
    atomic->operands = EXPRS(build_conversion(clone_expr(operand), type));
    append(block, moved(stmt));
    *stmt = *block;
    return false;
}

void select_atomics(struct scheduler *scheduler)
{
    visit_stmt(scheduler->root, &(struct visitor){.stmt = select_in});
}
