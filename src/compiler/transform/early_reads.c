/* early_reads.c: the loads that may move to the start of an iteration, because it makes them whatever happens. */
#include "analysis/analysis.h"
#include "analysis/variance.h"
#include "ir/tree.h"
#include "transform/transform.h"

static bool find_memory_store(struct expr *expr, void *found)
{
    *(bool *)found |= is_store(expr) && expr->operands.items[0]->kind != EXPR_NAME;
    return true;
}

bool stores_to_memory(struct stmt *stmt)
{
    bool found = false;
    visit_stmt(stmt, &(struct visitor){.expr = find_memory_store, .context = &found});
    return found;
}

struct variance *variance_along(struct stmt *body, struct symbol *index)
{
    symbol_list sources = {0};
    LIST_PUSH(sources, index);
    return variance_of(body, sources);
}

static bool find_risk(struct expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE || may_trap_in_division(expr);
    return true;
}

bool is_safe_to_test(struct expr *test)
{
    bool found = false;
    visit_expr(test, &(struct visitor){.expr = find_risk, .context = &found});
    return !found;
}

bool access_is_dense(const struct access *access, struct symbol *index)
{
    poly stride, rest;
    long bytes;
    return poly_split(access_offset(access), use(index), &stride, &rest) && poly_is_constant(stride, &bytes) &&
           bytes == type_size(access->expr->type);
}

/* Calls `take` on the parts of `expr` that are evaluated whenever it is, outermost first, until it returns true. */
static void each_certain(struct expr *expr, bool (*take)(struct expr *expr, void *context), void *context)
{
    if (!expr || expr->kind == EXPR_ADDRESS || (type_is_scalar(expr->type) && take(expr, context)))
        return;
    for (int i = 0; i < (is_conditional(expr) ? 1 : expr->operands.count); i++)
        each_certain(expr->operands.items[i], take, context);
}

/* Likewise in flat code, for the values that are read before it first stores to memory. A loop's test is not early. */
static void each_early_read(struct stmt *code, bool (*take)(struct expr *expr, void *context), void *context)
{
    LIST_EACH(child, code->children) {
        struct stmt *stmt = *child;
        struct expr *head = stmt->kind != STMT_DECLARATION ? stmt->expr
                            : stmt->initializer            ? stmt->initializer->value
                                                           : NULL;
        head = is_plain_loop(stmt) ? NULL : head;
        expr_list reads = head ? EXPRS(head) : (expr_list){0};
        if (head && is_store(head)) {
            reads = (expr_list){0};
            LIST_EACH(operand, head->operands)
                if (operand != head->operands.items)
                    LIST_PUSH(reads, *operand);
                else if ((*operand)->kind == EXPR_INDEX)
                    LIST_PUSH(reads, (*operand)->operands.items[1]);
        }
        LIST_EACH(read, reads)
            if (stores_to_memory(new_expression(*read)))
                return;
        LIST_EACH(read, reads)
            each_certain(*read, take, context);
        if (stores_to_memory(stmt))
            return;
    }
}

static bool gather_read(struct expr *expr, void *reads)
{
    if (is_memory_place(expr) && type_is_arithmetic(expr->type))
        LIST_PUSH(*(expr_list *)reads, expr);
    return false;
}

bool needs_variable_of(struct expr *place, usage declaring)
{
    usage needed = {0};
    usage_add_expr(&needed, place);
    LIST_EACH(used, needed)
        if (usage_find(declaring, used->symbol).is_declared)
            return true;
    return false;
}

expr_list early_reads(struct stmt *body)
{
    expr_list early = {0};
    if (has_only_pure_calls(body) && !jumps_from(body, STMT_CONTINUE) && !jumps_from(body, STMT_BREAK))
        each_early_read(body, gather_read, &early);
    return early;
}

access_list dense_early_reads(struct stmt *nest, struct stmt *body, struct symbol *index)
{
    expr_list early = early_reads(body);
    access_list reads = {0};
    usage own = usage_of(body);
    LIST_EACH(access, accesses_of(nest))
        LIST_EACH(read, early)
            if (*read == access->expr && access->base && access_is_dense(access, index) && !has_side_effects(*read) &&
                !needs_variable_of(*read, own))
                LIST_PUSH(reads, *access);
    return reads;
}
