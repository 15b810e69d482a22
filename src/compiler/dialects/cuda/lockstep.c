/* lockstep.c: warp-synchronous code. Older programs have a warp pass values through volatile memory with no barrier.
 * So all its threads read, then write, then go on.
 *
 *     v[i] += v[i + 16];
 * becomes
 *     read = v[i + 16]; barrier; v[i] += read; barrier;
 *
 * Likewise where a warp permutes a shared array in place, as in `s[rank[i]] = s[i]`.
 * That does not hold inside a loop that waits, where threads are out of step on a GPU too. */
#include "analysis/waits.h"
#include "dialects/cuda/kernel.h"

static bool find_yield(struct stmt *stmt, void *found)
{
    *(bool *)found |= is_construct(stmt, CONSTRUCT_BARRIER) && stmt->construct->levels == BARRIER_YIELD;
    return !is_plain_loop(stmt);
}

static bool is_waiting_loop(struct stmt *stmt)
{
    bool yields = false;
    if (is_plain_loop(stmt))
        visit_stmt(stmt->body, &(struct visitor){.stmt = find_yield, .context = &yields});
    return yields;
}

static bool stores_to_common_volatile(const struct stmt *stmt)
{
    struct expr *target =
        stmt->kind == STMT_EXPRESSION && (stmt->expr->kind == EXPR_ASSIGN || stmt->expr->kind == EXPR_UPDATE)
            ? stmt->expr->operands.items[0]
            : NULL;
    return target && (target->type->qualifiers & QUALIFIER_VOLATILE) && is_common_memory(target);
}

struct other_load {
    const struct symbol *array;
    bool is_found;
};

static bool find_other_load(struct expr *expr, void *context)
{
    struct other_load *search = context;
    search->is_found |= is_memory_place(expr) && is_common_memory(expr) && root_variable(expr) != search->array;
    return true;
}

static bool permutes_shared_array(const struct stmt *stmt)
{
    if (stmt->kind != STMT_EXPRESSION || stmt->expr->kind != EXPR_ASSIGN)
        return false;
    struct expr *target = stmt->expr->operands.items[0], *value = without_conversions(stmt->expr->operands.items[1]);
    struct other_load search = {root_variable(target), false};
    if (search.array && (search.array->spaces & FOR_BLOCK) && is_memory_place(value) &&
        root_variable(value) == search.array)
        visit_expr(target, &(struct visitor){.expr = find_other_load, .context = &search});
    return search.is_found;
}

static void keep_in_step(struct stmt *stmt)
{
    if (!stmt || is_waiting_loop(stmt))
        return;
    if (stores_to_common_volatile(stmt) || permutes_shared_array(stmt)) {
        struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
        stmt->expr->operands.items[1] = append_value(block, "read", stmt->expr->operands.items[1]);
        append(block, new_barrier(BARRIER_WARP, stmt->first));
        append(block, moved(stmt));
        append(block, new_barrier(BARRIER_WARP, stmt->first));
        *stmt = *block;
        return;
    }
    for (int i = 0; stmt->kind == STMT_BLOCK && i < stmt->children.count; i++)
        keep_in_step(stmt->children.items[i]);
    keep_in_step(stmt->body);
    keep_in_step(stmt->otherwise);
}

void keep_warps_in_step(struct module *module)
{
    LIST_EACH(code, emulated_codes(module))
        keep_in_step((*code)->body);
}
